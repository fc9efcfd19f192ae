//go:build fleet

package fleet

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// newMirror returns the proxy through which its workers reach the bucket, too.
func newMirror(t *testing.T, files rig.Files, settings ...string) (*backup, *rig.Proxy) {
	b := &backup{t: t, source: rig.NewTree(t, files), bucket: rig.NewBucket(t)}
	proxy := rig.NewProxy(t, b.bucket)
	b.group = newGroup(t, proxy, b.source.Root, b.bucket.URL("p"), append(settings, "deletes: mirror")...)
	return b, proxy
}

func (b *backup) wantMirrored() {
	b.t.Helper()
	b.bucket.WantTree("p", b.source)
	b.wantRestore()
}

func (g *group) unconfirmed() (paths []string) {
	for _, line := range rig.Lines[struct{ Path string }](g.run("confirm-deletes", "--dry-run").WantExit(0), "unconfirmed") {
		paths = append(paths, line.Path)
	}
	return paths
}

func TestAFileThatMovesBetweenShardsIsNeverInNeitherPlace(t *testing.T) {
	t.Parallel()
	b, proxy := newMirror(t, rig.Files{"a/f": "1", "m/f": "2", "z/f": "3", "z/g": "4"})
	b.group.startOn(b.group.machine().Unprivileged(), "worker").AwaitOutput("waiting for shards")
	b.sync("--shards", "4")
	before := b.source.Files()

	b.source.Rename("z/f", "a/e")
	b.source.Chmod("a", 0)
	b.group.run("run").WantExit(3).WantStderr("1 deletions are held, as a/ cannot be listed")
	b.bucket.WantFiles("p", before)

	// No confirmation covers either hold.
	b.source.Chmod("a", 0o755)
	b.group.run("confirm-deletes").WantExit(0)
	denied := proxy.On(s3op.PutObject).Key("p/a/e").Do(rig.Fail(403, "AccessDenied"))
	b.group.run("run").WantExit(3).WantStderr("1 deletions are held, as a/e is not stored")
	b.bucket.WantFiles("p", before)
	restored := rig.NewTree(t, nil)
	rig.NewAgent(t, b.bucket).Run("restore", b.bucket.URL("p"), restored.Root).WantExit(0)
	restored.WantFiles(before)
	denied.Remove()

	// This one moves after its new shard's scan, and before its old one's.
	hold := proxy.On(s3op.PutObject).Key("p/m/f").Hold()
	b.source.Write(rig.Files{"m/f": "edited"})
	client := b.group.start("run")
	hold.Await(1)
	b.source.Rename("z/g", "a/d")
	deletion := proxy.On(s3op.DeleteObject).Hold()
	hold.Release()
	deletion.Await(1)
	rig.WantEqual(t, "the new name at the first deletion", b.bucket.Get("p/a/d"), "4")
	deletion.Release()
	client.Wait().WantExit(0).WantCounts(rig.Counts{OK: 3, Skip: 1, Deleted: 2})
	b.wantMirrored()

	b.sync().WantCounts(rig.Counts{Skip: 4}) // two shards have neither files nor records now
}

func TestDeletionsAreHeldAndConfirmedForTheWholeJob(t *testing.T) {
	t.Parallel()
	files := rig.EmptyFiles("d", 110) // no shard has enough to pass the cap alone
	gone := slices.Sorted(maps.Keys(files))
	files["late"] = "1"
	files["stays"] = "3"
	b, _ := newMirror(t, files)
	b.group.worker()
	b.sync("--shards", "3")

	b.source.Remove("d")
	b.group.run("run").WantExit(3).WantStderr("110 deletions are held, as they pass maxDeletes")
	rig.WantEqual(t, "the listing", fmt.Sprint(b.group.unconfirmed()), fmt.Sprint(gone))

	b.source.Remove("late")
	b.group.run("run").WantExit(3)
	b.group.run("confirm-deletes").WantExit(1).WantStderr("list them again")
	listing, err := temporalServer(t).Run("workflow", "describe", "-o", "json", "--workflow-id", "sync-agent/"+b.group.name+"/listing")
	rig.Must(t, err)
	if !strings.Contains(listing, "WORKFLOW_EXECUTION_STATUS_RUNNING") {
		t.Errorf("Temporal will forget what was listed: %s", listing)
	}
	b.bucket.WantFiles("p", files)

	rig.WantEqual(t, "the number listed", len(b.group.unconfirmed()), 111)
	b.group.run("confirm-deletes").WantExit(0).WantStdout(`"count":111`)
	b.sync().WantCounts(rig.Counts{Skip: 1, Deleted: 111})
	b.wantMirrored()
}

func TestTheDaysDeletionsOutlastANewCut(t *testing.T) {
	t.Parallel()
	files := rig.Files{"stays": "1"}
	for i := range 55 {
		files[fmt.Sprint("a/", i)] = ""
		files[fmt.Sprint("z/", i)] = ""
	}
	b, _ := newMirror(t, files)
	b.group.worker()
	b.sync("--shards", "3")
	b.source.Remove("a")
	b.sync().WantCounts(rig.Counts{Skip: 56, Deleted: 55})
	b.source.Remove("z")
	b.group.run("run", "--shards", "1").WantExit(3).WantStderr("55 deletions are held")
}

func TestAFleetsFirstRunDoesNotTakeAPartOfTheTreeForTheWhole(t *testing.T) {
	t.Parallel()
	files := lettered("abcd")
	b, _ := newMirror(t, files)
	b.group.agent("sync", "--once").WantExit(0)
	b.source.Remove("b")
	b.group.worker()
	for _, shards := range []string{"2", "3"} {
		b.group.run("run", "--shards", shards).WantExit(3).WantStderr("1 deletions are held, as the fleet is new to this source")
	}
	restored := rig.NewTree(t, nil)
	rig.NewAgent(t, b.bucket).Run("restore", b.bucket.URL("p"), restored.Root).WantExit(0)
	restored.WantFiles(files)

	rig.WantEqual(t, "the listing", fmt.Sprint(b.group.unconfirmed()), "[b/f]")
	b.group.run("confirm-deletes").WantExit(0)
	b.sync().WantCounts(rig.Counts{Skip: 3, Deleted: 1})
	b.source.Remove("c")
	b.sync().WantCounts(rig.Counts{Skip: 2, Deleted: 1})
	b.wantMirrored()
}

func TestAShardWithoutItsStateDeletesWhatHasLeftAndNothingElse(t *testing.T) {
	t.Parallel()
	b, _ := newMirror(t, lettered("abcdef"))
	first := b.group.worker()
	b.sync("--shards", "2")
	b.bucket.Put("p/foreign", "x")

	// A copy between buckets has no catalog of its own to take up.
	copied := rig.NewBucket(t)
	onward := newGroup(t, b.bucket, b.bucket.URL("p"), copied.URL("p"), "deletes: mirror")
	onward.worker()
	onward.run("run", "--shards", "2").WantExit(0)
	copied.Put("p/own", "y")
	// The files of a directory do not even say who wrote them.
	restored := rig.NewTree(t, nil)
	back := newGroup(t, b.bucket, b.bucket.URL("p"), restored.Root, "deletes: mirror")
	back.worker()
	back.run("run", "--shards", "2").WantExit(0)

	first.Stop()
	b.source.Remove("b")
	b.group.worker()
	b.sync().WantCounts(rig.Counts{Skip: 5, Deleted: 1})
	b.source.Remove("e")
	b.sync("--shards", "3").WantCounts(rig.Counts{Skip: 4, Deleted: 1})
	want := b.source.Files()
	want["foreign"] = "x"
	b.bucket.WantFiles("p", want)

	back.run("run", "--shards", "5").WantExit(3).WantStderr("2 deletions are held")
	rig.WantEqual(t, "the listing", fmt.Sprint(back.unconfirmed()), "[b/f e/f]")
	back.run("confirm-deletes").WantExit(0)
	back.run("run").WantExit(0)
	restored.WantFiles(want)

	onward.run("run", "--shards", "5").WantExit(0)
	want["own"] = "y"
	copied.WantFiles("p", want)
	b.bucket.Delete("p/foreign")
	b.wantRestore()
}

func TestAnEmptiedShardIsDeletedByAWorkerWithNeitherStateNorCatalog(t *testing.T) {
	t.Parallel()
	b, _ := newMirror(t, rig.Files{"a": "1", "b": "2", "m.tmp": "3", "n": "4", "n-link" + rig.LinkSuffix: "a"}, "catalog: false")
	first := b.group.worker()
	b.sync("--shards", "5")
	first.Stop()
	for _, name := range []string{"b", "m.tmp", "n-link"} {
		b.source.Remove(name)
	}
	b.group.worker("--exclude", "*.tmp")
	b.sync("--exclude", "*.tmp").WantCounts(rig.Counts{Skip: 2, Deleted: 2})
	b.bucket.WantFiles("p", rig.Files{"a": "1", "m.tmp": "3", "n": "4"})
}

func TestAShardDoesNotDeleteAnotherSpellingOfALiveName(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"B": "1", "a": "2"})
	disk := rig.TreeAt(t, rig.ExFAT(t, rig.Dir(t)))
	g := newGroup(t, rig.NewBucket(t), source.Root, disk.Root, "deletes: mirror")
	g.worker()
	g.run("run", "--shards", "2").WantExit(0)
	source.Rename("a", "A")
	g.run("run").WantExit(3).WantStdout("--shards 1")
	disk.WantFiles(source.Files())
}

func TestTheNextRunFinishesTheDeletionsOfAKilledWorker(t *testing.T) {
	t.Parallel()
	b, proxy := newMirror(t, lettered("abcd"))
	worker := b.group.worker()
	b.sync("--shards", "2")
	b.source.Remove("a")
	b.source.Remove("d")
	hold := proxy.On(s3op.DeleteObject).Hold()
	client := b.group.start("run")
	hold.Await(1)
	worker.Kill()
	hold.Drop()
	b.group.worker()
	client.Wait().WantExit(3).WantStderr("was lost after it had scanned its shards")
	b.sync("--recut")
	b.wantMirrored()
}

func TestAFolderOfSeveralShardsLeavesADirectory(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"d/1": "1", "d/2": "2", "e/1": "3", "e/2": "4", "e/f/3": "5"})
	copied := rig.NewTree(t, nil)
	g := newGroup(t, rig.NewBucket(t), source.Root, copied.Root, "deletes: mirror")
	g.worker()
	g.run("run", "--shards", "5").WantExit(0)
	source.Remove("d/2")
	source.Remove("e")
	source.SetModTime("d", rig.LongAgo)
	g.run("run").WantExit(0).WantCounts(rig.Counts{Skip: 1, Deleted: 4})
	rig.WantIdentical(t, source.Root, copied.Root)
}

func TestEachShardDeletesInBatches(t *testing.T) {
	t.Parallel()
	b, proxy := newMirror(t, rig.EmptyFiles("d", 80))
	b.source.Write(rig.Files{"a": "1", "z": "2"})
	b.group.worker()
	b.sync("--shards", "2")
	b.source.Remove("d")
	b.sync().WantCounts(rig.Counts{Skip: 2, Deleted: 80})
	rig.WantEqual(t, "the batches", proxy.Count(s3op.DeleteObjects), 2)
	rig.WantEqual(t, "the single deletions", proxy.Count(s3op.DeleteObject), 0)
	b.wantMirrored()
}
