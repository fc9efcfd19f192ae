package links

import (
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestRestoreFetchesAHardLinkedFileOnce(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"a": rig.Random(1, fileSize), "symlink.rclonelink": "a"})
	link(t, j.Source, "a", "b", "sub/c", "sub/d")
	link(t, j.Source, "symlink", "sub/symlink")
	target := rig.NewTree(t, nil)
	restorer := rig.NewAgent(t, j.Proxy)
	restore := func() (fetches int) {
		j.Proxy.ClearLog()
		restorer.Sync("--set=deletes=mirror", "--set=maxDeletes=100%", j.Bucket.URL(rig.Prefix), target.Root).WantExit(0)
		rig.WantIdentical(t, j.Source.Root, target.Root)
		return len(requestsForFiles(j, s3op.GetObject))
	}
	for _, step := range []struct {
		name        string
		change      func()
		mostFetches int
	}{
		{"the first run", func() {}, 2},
		{"a new name", func() { link(t, j.Source, "a", "sub/e") }, 1},
		{"a name fewer", func() { j.Source.Remove("sub/e") }, 0},
		{"a rewrite", func() { j.Source.Write(rig.Files{"b": rig.Random(2, fileSize)}) }, 1},
		{"a new mode", func() { j.Source.Chmod("a", 0o600) }, 1},
		{"a split", func() { split(t, j.Source, "b") }, 2},
		{"a folder's time", func() { j.Source.SetModTime("sub", rig.LongAgo) }, 0},
	} {
		step.change()
		j.Sync().WantExit(0)
		if fetches := restore(); fetches > step.mostFetches {
			t.Fatalf("%s takes %d fetches, want at most %d", step.name, fetches, step.mostFetches)
		}
		rig.WantEqual(t, "the fetches of the run after "+step.name, restore(), 0)
	}
}

func TestRestoreOntoTheOriginalLeavesItsFoldersTimes(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"kept/f": "1", "lost/f": "2"})
	j.Source.SetModTime("lost", rig.LongAgo)
	j.Sync().WantExit(0)
	j.Source.Remove("lost")
	j.Source.SetModTime("kept", rig.LongAgo)

	restorer := rig.NewAgent(t, j.Proxy) // with no state of the job, so only the objects tell
	for range 2 {
		restorer.Sync(j.Bucket.URL(rig.Prefix), j.Source.Root).WantExit(0)
		wantModTime(t, j.Source, "kept", rig.LongAgo)
		wantModTime(t, j.Source, "lost", rig.LongAgo)
	}
}
