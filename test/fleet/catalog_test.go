//go:build fleet

package fleet

import (
	"fmt"
	"path/filepath"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// backup is a tree that a fleet keeps in a bucket.
type backup struct {
	t      *testing.T
	group  *group
	source *rig.Tree
	bucket *rig.Bucket
}

func newBackup(t *testing.T, files rig.Files) *backup {
	b := &backup{t: t, source: rig.NewTree(t, files), bucket: rig.NewBucket(t)}
	b.group = newGroup(t, b.bucket, b.source.Root, b.bucket.URL("p"))
	return b
}

func (b *backup) sync(flags ...string) rig.Result {
	b.t.Helper()
	return b.group.run(append([]string{"run"}, flags...)...).WantExit(0)
}

// wantRestore returns the number of the catalog's objects that were read.
func (b *backup) wantRestore() int {
	b.t.Helper()
	proxy := rig.NewProxy(b.t, b.bucket)
	restored := rig.Dir(b.t)
	rig.NewAgent(b.t, proxy).Run("restore", b.bucket.URL("p"), restored).WantExit(0)
	rig.WantRestored(b.t, b.source.Root, restored)
	read := map[string]bool{}
	for _, request := range proxy.Requests(s3op.ReadCatalog) {
		read[request.Key] = true
	}
	return len(read)
}

func (b *backup) wantRestoreToAsk() {
	b.t.Helper()
	rig.NewAgent(b.t, b.bucket).Run("restore", b.bucket.URL("p"), rig.Dir(b.t)).WantStderr("nobody has confirmed")
}

func lettered(letters string) rig.Files {
	files := rig.Files{}
	for _, letter := range letters {
		files[fmt.Sprintf("%c/f", letter)] = string(letter)
	}
	return files
}

func TestShardsThatAreCutAnewTakeTheCatalogUp(t *testing.T) {
	t.Parallel()
	b := newBackup(t, lettered("abcdefghijklmnop"))
	const rounds = 8
	shards := 0
	for round := range rounds {
		worker := b.group.worker()
		shards = 2 + round%3
		b.sync("--shards", fmt.Sprint(shards))
		if round == rounds-1 {
			break
		}
		b.source.Remove(string(rune('a' + round)))
		b.source.Rename(string(rune('p'-round)), fmt.Sprint("0-moved-", round))
		worker.Stop()
	}
	// The 23 states have written once each. Of the superseded logs only heads are read, in one batch.
	if read := b.wantRestore(); read < shards || read > 1+16 {
		t.Errorf("%d objects of the catalog were read for %d shards", read, shards)
	}
	b.group.run("verify", "--deep").WantExit(0)
}

func TestTheCatalogOfManyRunsStaysShort(t *testing.T) {
	t.Parallel()
	b := newBackup(t, lettered("az"))
	b.group.worker()
	for round := range 20 {
		b.source.Write(rig.Files{"z/f": fmt.Sprint(round)})
		b.sync("--shards", "2")
	}
	if read := b.wantRestore(); read > 12 {
		t.Errorf("%d objects of the catalog were read", read)
	}
}

func TestAShardWhoseFilesAreAllDeleted(t *testing.T) {
	t.Parallel()
	b := newBackup(t, lettered("abc"))
	first := b.group.worker()
	b.sync("--shards", "3")
	restored := rig.NewTree(t, nil)
	back := newGroup(t, b.bucket, b.bucket.URL("p"), restored.Root)
	back.worker()
	back.run("run", "--shards", "3").WantExit(0).WantCounts(rig.Counts{OK: 3})
	rig.WantRestored(t, b.source.Root, restored.Root)

	first.Stop()
	b.source.Remove("b")
	b.group.worker()
	b.sync().WantCounts(rig.Counts{Skip: 2})
	b.wantRestore()
	b.group.run("verify").WantExit(0).WantStdout(`"restore":"leaves_out"`)

	// To its own shard it looks like a folder that has been deleted whole, which would come back.
	restored.Remove("b")
	back.run("run").WantExit(0)
	restored.WantFiles(b.source.Files())
}

func TestACatalogNamesAFailedChangeBesideAnotherShardsDeparture(t *testing.T) {
	t.Parallel()
	b := &backup{t: t, source: rig.NewTree(t, lettered("amz")), bucket: rig.NewBucket(t)}
	proxy := rig.NewProxy(t, b.bucket)
	b.group = newGroup(t, proxy, b.source.Root, b.bucket.URL("p"))
	b.group.worker()
	b.sync("--shards", "3")
	b.source.Rename("z/f", "a/e")
	denied := proxy.On(s3op.PutObject).Key("p/a/e").Do(rig.Fail(403, "AccessDenied"))
	b.group.run("run").WantExit(3)
	rig.NewAgent(t, b.bucket).Run("restore", "--json", b.bucket.URL("p"), rig.Dir(t)).WantExit(3).WantStdout("a/e")
	denied.Remove()
	b.sync()
	b.wantRestore()
}

func TestANewWorkerDoesNotTakeAnEmptySourceForDeleted(t *testing.T) {
	t.Parallel()
	b := newBackup(t, lettered("a"))
	first := b.group.worker()
	b.sync()
	first.Stop()
	b.source.Remove("a")
	b.group.worker()
	before := len(b.bucket.Keys("p/"))
	b.group.run("run").WantExit(1).WantStderr("finds no files")
	rig.WantEqual(t, "the number of objects", len(b.bucket.Keys("p/")), before)
}

func TestAMassChangeIsJudgedForTheWholeJob(t *testing.T) {
	t.Parallel()
	const count = 120 // no shard has enough to pass the cap alone
	b := newBackup(t, rig.EmptyFiles("d", count))
	first := b.group.worker()
	b.sync("--shards", "3")
	for name := range b.source.Files() {
		b.source.Rename(name, name+".locked")
	}
	b.sync().WantCounts(rig.Counts{OK: count})
	b.wantRestoreToAsk()

	first.Stop()
	machine := b.group.machine()
	b.group.startOn(machine, "worker").AwaitOutput("waiting for shards")
	b.sync("--shards", "2")
	b.wantRestoreToAsk()

	rig.NewAgent(t, nil).Run("confirm-deletes", "--state", filepath.Join(machine.State, "fleet")).WantExit(0)
	b.sync()
	b.wantRestore()
}

func TestAJobGoesFromAnAgentToAFleetAndBack(t *testing.T) {
	t.Parallel()
	b := newBackup(t, lettered("abcdef"))
	agent := rig.NewAgent(t, b.bucket)
	syncAlone := func(flags ...string) {
		agent.Sync(append(flags, "--config", b.group.config)...).WantExit(0)
	}
	syncAlone()

	b.source.Remove("a")
	b.source.Write(rig.Files{"brief": "1", "late": "2"})
	b.group.worker()
	b.sync("--shards", "2").WantCounts(rig.Counts{OK: 2, Skip: 5})
	b.source.Remove("brief")
	b.sync()
	b.wantRestore()

	// The agent's state has never heard of the file that came and went, and no audit is due.
	b.source.Remove("b")
	syncAlone()
	b.wantRestore()
	syncAlone("-D", "auditInterval=1ms")
	b.wantRestore()

	b.source.Remove("late")
	b.sync()
	b.wantRestore()
}
