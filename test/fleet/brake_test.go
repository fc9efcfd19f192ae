//go:build fleet

package fleet

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"sync-agent/test/rig"
)

// oldFiles are so few that no shard has enough to pass the cap alone.
const oldFiles = 120

func rewrite(tree *rig.Tree, count int, content string) {
	for i := range count {
		name := fmt.Sprintf("d/%03d", i)
		tree.Write(rig.Files{name: content})
		tree.SetModTime(name, time.Now().AddDate(0, -1, 0))
	}
}

// newOldBackup returns the state folder of its one worker too.
func newOldBackup(t *testing.T, bucket *rig.Bucket) (b *backup, state string) {
	b = &backup{t: t, source: rig.NewTree(t, nil), bucket: bucket}
	rewrite(b.source, oldFiles, "good")
	b.group = newGroup(t, bucket, b.source.Root, bucket.URL("p"))
	machine := b.group.machine()
	b.group.startOn(machine, "worker").AwaitOutput("waiting for shards")
	b.sync("--shards", "3")
	return b, filepath.Join(machine.State, "fleet")
}

func TestOverwritesAreHeldForTheWholeJob(t *testing.T) {
	t.Parallel()
	b, state := newOldBackup(t, rig.NewBucket(t))
	rewrite(b.source, 2, "edited")
	b.sync().WantCounts(rig.Counts{OK: 2, Skip: oldFiles - 2})
	good := b.source.Files()

	rewrite(b.source, oldFiles, "evil")
	b.group.run("run").WantExit(3).WantCounts(rig.Counts{Fail: oldFiles}).WantStderr("120 files is held")
	b.bucket.WantFiles("p", good)

	rig.NewAgent(t, nil).Run("confirm-overwrites", "--state", state).WantExit(0)
	b.sync()
	b.wantRestore()
}

func TestAMassOverwriteAndDeletionAreNoticedForTheWholeJob(t *testing.T) {
	t.Parallel()
	b, state := newOldBackup(t, rig.NewVersionedBucket(t))
	rewrite(b.source, oldFiles, "evil")
	b.group.run("run").WantExit(3).WantCounts(rig.Counts{OK: oldFiles}).WantStderr("overwritten 120 files")
	b.wantRestoreToAsk()
	rig.NewAgent(t, nil).Run("confirm-overwrites", "--state", state).WantExit(0)
	b.sync()

	b.source.Remove("d")
	b.group.run("run").WantExit(3).WantStderr("deleted 120 files")
}
