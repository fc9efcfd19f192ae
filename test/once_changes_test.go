package test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestOnceSendsATreeAndThenOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.RandomFiles(1, 30, rig.KiB))
	onceEqual(t, "bytes", j.want(rig.Counts{OK: 30}).Summary().Bytes, 30*rig.KiB)
	j.wantMirrored()

	onceEqual(t, "bytes", j.want(rig.Counts{Skip: 30}).Summary().Bytes, 0)
	j.wantRequests(0, onceWrites...)
	if count := j.proxy.Count(); count > 10 {
		t.Fatalf("an unchanged tree took %d requests", count)
	}

	j.source.Write(rig.Files{"d000/f0000": "edited", "new/file": "new"})
	want := j.source.Files()
	j.source.Remove("d001")
	j.source.Remove("d002/f0020")
	j.want(rig.Counts{OK: 2, Skip: 18})
	j.bucket.WantFiles(oncePrefix, want)
}

func TestOnceSeesEditsThatKeepSizeAndTime(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"edited": "one", "replaced": "one", "older": "one"})
	j.date("edited", onceLongAgo)
	j.date("replaced", onceLongAgo)
	j.want(rig.Counts{OK: 3})

	j.source.Write(rig.Files{"edited": "two", "other": "two", "older": "two"})
	for _, name := range []string{"edited", "other", "older"} {
		j.date(name, onceLongAgo)
	}
	j.source.Rename("other", "replaced")
	j.want(rig.Counts{OK: 3})
	j.wantMirrored()
}

func TestOnceSendsNothingWhenOnlyCtimeOrInodeMoved(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"touched": "same", "replaced": "same"})
	j.date("replaced", onceLongAgo)
	j.want(rig.Counts{OK: 2})

	j.source.Chmod("touched", 0o644)
	j.source.Write(rig.Files{"other": "same"})
	j.date("other", onceLongAgo)
	j.source.Rename("other", "replaced")
	j.want(rig.Counts{Skip: 2})
	j.wantRequests(0, onceWrites...)
}

func TestOnceTakesAnyTimestamp(t *testing.T) {
	t.Parallel()
	dates := map[string]time.Time{
		"0.000000000":          time.Unix(0, 0),
		"-86399.500000000":     time.Unix(-86400, 5e8),
		"4102444800.000000007": time.Unix(4102444800, 7),
	}
	j := newOnceJob(t, nil)
	rig.Tmpfs(t, j.source.Root, rig.MiB) // it holds every date
	for name, date := range dates {
		j.source.Write(rig.Files{name: "x"})
		j.date(name, date)
	}
	j.want(rig.Counts{OK: 3})
	for name := range dates {
		onceEqual(t, "mtime", j.metadata(name)["mtime"], name)
	}
	j.want(rig.Counts{Skip: 3})
	j.loseState()
	j.want(rig.Counts{Skip: 3})
}

func TestOnceCarriesAttributesOverWithoutSendingLargeFilesAgain(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"small": "s", "medium": rig.Random(1, rig.MiB), "big": rig.Random(2, oncePart+1)}, "-D", "partSize=5MiB")
	j.want(rig.Counts{OK: 3})
	for name := range j.source.Files() {
		j.source.Chmod(name, 0o600)
		j.date(name, onceLongAgo)
	}
	onceEqual(t, "bytes", j.want(rig.Counts{OK: 3}).Summary().Bytes, 1)
	for name := range j.source.Files() {
		onceEqual(t, name+"'s mode", j.metadata(name)["mode"], "0100600")
		onceEqual(t, name+"'s mtime", j.metadata(name)["mtime"], "981173106.000000000")
	}
	j.wantMirrored()
	j.want(rig.Counts{Skip: 3}, "-D", "auditInterval=1ms")
	j.wantRequests(0, onceWrites...)
}

func TestOnceCopiesARenamedFileOnTheServer(t *testing.T) {
	t.Parallel()
	content := rig.Random(1, rig.MiB)
	j := newOnceJob(t, rig.Files{"old": content})
	j.want(rig.Counts{OK: 1})
	j.source.Rename("old", "new +%name")
	onceEqual(t, "bytes", j.want(rig.Counts{OK: 1}).Summary().Bytes, 0)
	j.bucket.WantFiles(oncePrefix, rig.Files{"old": content, "new +%name": content})
}

func TestOnceFindsChangesInADirectoryLongerThanABatch(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"a.txt": "a", "gone.txt": "g", "sub/z.txt": "z"}, "--exclude", "*.o")
	for i := range 2100 {
		onceCheck(t, os.Link(j.source.Path("a.txt"), j.source.Path(fmt.Sprint(i, ".o"))))
	}
	j.want(rig.Counts{OK: 3, ConditionNotMatch: 2100})
	j.source.Write(rig.Files{"a.txt": "A"})
	j.source.Remove("gone.txt")
	j.want(rig.Counts{OK: 1, Skip: 1, ConditionNotMatch: 2100, Deleted: 1}, "-D", "deletes=mirror")
	j.bucket.WantFiles(oncePrefix, rig.Files{"a.txt": "A", "sub/z.txt": "z"})
}

func TestOnceNeverLosesAWriteMadeDuringAnUpload(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"f": "one"})
	hold := j.proxy.On(s3op.PutObject).Hold()
	run := j.start()
	hold.Await(1)
	j.source.Write(rig.Files{"f": "two"})
	hold.Release()
	run.Wait()
	j.sync().WantExit(0)
	j.wantMirrored()
}

func TestOnceCountsAVanishedFileAsNoError(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.RandomFiles(1, 10, 1), "-D", "concurrency=1")
	j.source.Write(rig.Files{"d000/stays/": ""})
	hold := j.proxy.On(s3op.PutObject).Hold()
	run := j.start()
	hold.Await(1)
	for name := range j.source.Files() {
		j.source.Remove(name)
	}
	hold.Release()
	summary := run.Wait().WantExit(0).Summary()
	if summary.Vanished == 0 || summary.OK+summary.Vanished != 10 || summary.Found != 10 {
		t.Fatalf("the summary is %+v", summary)
	}
	onceEqual(t, "the number of objects", len(j.bucket.Files(oncePrefix)), summary.OK)
}

func TestOnceRefillsAnEmptiedBucket(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.RandomFiles(1, 12, 10))
	j.want(rig.Counts{OK: 12})
	for _, key := range j.bucket.Keys("") {
		j.bucket.Delete(key)
	}
	j.want(rig.Counts{OK: 12})
	j.wantMirrored()
}

func TestOnceAuditFindsWhatWasDeletedOrReplaced(t *testing.T) {
	t.Parallel()
	j := newOnceJob(t, rig.Files{"deleted": "d", "older": "o", "newer": "n", "sound": "s", "empty/": ""})
	j.date("newer", onceLongAgo)
	j.want(rig.Counts{OK: 4})
	j.bucket.Delete("p/deleted")
	j.bucket.Delete("p/empty/")
	j.bucket.PutWithMetadata("p/older", "O", map[string]string{"mtime": "1"})
	j.bucket.Put("p/newer", "N")
	onceWantFailure(t, j.want(rig.Counts{OK: 2, Skip: 1, Fail: 1}, "-D", "auditInterval=1ms"), "newer", "conflict")
	j.bucket.WantFiles(oncePrefix, rig.Files{"deleted": "d", "older": "o", "newer": "N", "sound": "s"})
	j.bucket.Head("p/empty/")
	j.want(rig.Counts{Skip: 3, Fail: 1})
}
