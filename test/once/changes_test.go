package once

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
	j := rig.NewJob(t, rig.RandomFiles(1, 30, rig.KiB))
	rig.WantEqual(t, "bytes", j.WantSync(rig.Counts{OK: 30}).Summary().Bytes, 30*rig.KiB)
	j.WantMirrored()

	rig.WantEqual(t, "bytes", j.WantSync(rig.Counts{Skip: 30}).Summary().Bytes, 0)
	j.WantRequests(0, s3op.Writes...)
	if count := j.Proxy.Count(); count > 10 {
		t.Fatalf("an unchanged tree took %d requests", count)
	}

	j.Source.Write(rig.Files{"d000/f0000": "edited", "new/file": "new"})
	want := j.Source.Files()
	j.Source.Remove("d001")
	j.Source.Remove("d002/f0020")
	j.WantSync(rig.Counts{OK: 2, Skip: 18})
	j.Bucket.WantFiles(rig.Prefix, want)
}

func TestOnceSeesEditsThatKeepSizeAndTime(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"edited": "one", "replaced": "one", "older": "one"})
	j.Source.SetModTime("edited", rig.LongAgo)
	j.Source.SetModTime("replaced", rig.LongAgo)
	j.WantSync(rig.Counts{OK: 3})

	j.Source.Write(rig.Files{"edited": "two", "other": "two", "older": "two"})
	for _, name := range []string{"edited", "other", "older"} {
		j.Source.SetModTime(name, rig.LongAgo)
	}
	j.Source.Rename("other", "replaced")
	j.WantSync(rig.Counts{OK: 3})
	j.WantMirrored()
}

func TestOnceSendsNothingWhenOnlyCtimeOrInodeMoved(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"touched": "same", "replaced": "same"})
	j.Source.SetModTime("replaced", rig.LongAgo)
	j.WantSync(rig.Counts{OK: 2})

	j.Source.Chmod("touched", 0o644)
	j.Source.Write(rig.Files{"other": "same"})
	j.Source.SetModTime("other", rig.LongAgo)
	j.Source.Rename("other", "replaced")
	j.WantSync(rig.Counts{Skip: 2})
	j.WantRequests(0, s3op.Writes...)
}

func TestOnceTakesAnyTimestamp(t *testing.T) {
	t.Parallel()
	dates := map[string]time.Time{
		"0.000000000":          time.Unix(0, 0),
		"-86399.500000000":     time.Unix(-86400, 5e8),
		"4102444800.000000007": time.Unix(4102444800, 7),
	}
	j := rig.NewJob(t, nil)
	rig.Tmpfs(t, j.Source.Root, rig.MiB) // it holds every date
	for name, date := range dates {
		j.Source.Write(rig.Files{name: "x"})
		j.Source.SetModTime(name, date)
	}
	j.WantSync(rig.Counts{OK: 3})
	for name := range dates {
		rig.WantEqual(t, "mtime", j.Metadata(name)["mtime"], name)
	}
	j.WantSync(rig.Counts{Skip: 3})
	j.LoseState()
	j.WantSync(rig.Counts{Skip: 3})
}

func TestOnceCarriesAttributesOverWithoutSendingLargeFilesAgain(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{
		"small": "s", "medium": rig.Random(1, rig.MiB), "big": rig.Random(2, partSize+1),
	}, "-D", "partSize=5MiB")
	j.WantSync(rig.Counts{OK: 3})
	for name := range j.Source.Files() {
		j.Source.Chmod(name, 0o600)
		j.Source.SetModTime(name, rig.LongAgo)
	}
	rig.WantEqual(t, "bytes", j.WantSync(rig.Counts{OK: 3}).Summary().Bytes, 1)
	for name := range j.Source.Files() {
		rig.WantEqual(t, name+"'s mode", j.Metadata(name)["mode"], "0100600")
		rig.WantEqual(t, name+"'s mtime", j.Metadata(name)["mtime"], "981173106.000000000")
	}
	j.WantMirrored()
	j.WantSync(rig.Counts{Skip: 3}, "-D", "auditInterval=1ms")
	j.WantRequests(0, s3op.Writes...)
}

func TestOnceCopiesARenamedFileOnTheServer(t *testing.T) {
	t.Parallel()
	content := rig.Random(1, rig.MiB)
	j := rig.NewJob(t, rig.Files{"old": content})
	j.WantSync(rig.Counts{OK: 1})
	j.Source.Rename("old", "new +%name")
	rig.WantEqual(t, "bytes", j.WantSync(rig.Counts{OK: 1}).Summary().Bytes, 0)
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"old": content, "new +%name": content})
}

func TestOnceFindsChangesInADirectoryLongerThanABatch(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"a.txt": "a", "gone.txt": "g", "sub/z.txt": "z"}, "--exclude", "*.o")
	for i := range 4200 {
		rig.Must(t, os.Link(j.Source.Path("a.txt"), j.Source.Path(fmt.Sprint(i, ".o"))))
	}
	j.WantSync(rig.Counts{OK: 3, ConditionNotMatch: 4200})
	j.Source.Write(rig.Files{"a.txt": "A"})
	j.Source.Remove("gone.txt")
	j.WantSync(rig.Counts{OK: 1, Skip: 1, ConditionNotMatch: 4200, Deleted: 1}, "-D", "deletes=mirror")
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"a.txt": "A", "sub/z.txt": "z"})
}

func TestOnceNeverLosesAWriteMadeDuringAnUpload(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": "one"})
	hold := j.Proxy.On(s3op.PutObject).Hold()
	run := j.StartSync()
	hold.Await(1)
	j.Source.Write(rig.Files{"f": "two"})
	hold.Release()
	run.Wait()
	j.Sync().WantExit(0)
	j.WantMirrored()
}

func TestOnceCountsAVanishedFileAsNoError(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.RandomFiles(1, 10, 1), "-D", "concurrency=1")
	j.Source.Write(rig.Files{"d000/stays/": ""})
	hold := j.Proxy.On(s3op.PutObject).Hold()
	run := j.StartSync()
	hold.Await(1)
	for name := range j.Source.Files() {
		j.Source.Remove(name)
	}
	hold.Release()
	summary := run.Wait().WantExit(0).Summary()
	if summary.Vanished == 0 || summary.OK+summary.Vanished != 10 || summary.Found != 10 {
		t.Fatalf("the summary is %+v", summary)
	}
	rig.WantEqual(t, "the number of objects", len(j.Bucket.Files(rig.Prefix)), summary.OK)
}

func TestOnceRefillsAnEmptiedBucket(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.RandomFiles(1, 12, 10))
	j.WantSync(rig.Counts{OK: 12})
	for _, key := range j.Bucket.Keys("") {
		j.Bucket.Delete(key)
	}
	j.WantSync(rig.Counts{OK: 12})
	j.WantMirrored()
}

func TestOnceAuditFindsWhatWasDeletedOrReplaced(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"deleted": "d", "older": "o", "newer": "n", "sound": "s", "empty/": ""})
	j.Source.SetModTime("newer", rig.LongAgo)
	j.WantSync(rig.Counts{OK: 4})
	j.Bucket.Delete("p/deleted")
	j.Bucket.Delete("p/empty/")
	j.Bucket.PutWithMetadata("p/older", "O", map[string]string{"mtime": "1"})
	j.Bucket.Put("p/newer", "N")
	j.WantSync(rig.Counts{OK: 2, Skip: 1, Fail: 1}, "-D", "auditInterval=1ms").WantFailure("newer", "conflict")
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"deleted": "d", "older": "o", "newer": "N", "sound": "s"})
	j.Bucket.Head("p/empty/")
	j.WantSync(rig.Counts{Skip: 3, Fail: 1})
}
