package links

import (
	"os"
	"testing"
	"time"

	"sync-agent/test/rig"
)

func wantModTime(t *testing.T, tree *rig.Tree, name string, want time.Time) {
	t.Helper()
	if got := lstat(t, tree, name).ModTime(); !got.Equal(want) {
		t.Fatalf("%q has the time %v, want %v", name, got, want)
	}
}

var folders = []string{"", "a", "a/b", "empty"}

func newFoldersJob(t *testing.T) *copyJob {
	return newCopyJob(t, rig.Files{"a/b/f": "1", "a/b/g": "2", "a/gone/f": "3", "empty/": ""})
}

// backdate gives each folder a time of its own. rsync compares only whole seconds.
func backdate(tree *rig.Tree) {
	for i, dir := range folders {
		tree.SetModTime(dir, rig.LongAgo.Add(time.Duration(i)*(time.Hour+time.Nanosecond)))
	}
}

func (c *copyJob) hasFolderTimes() bool {
	for _, dir := range folders {
		info, err := os.Lstat(c.target.Path(dir))
		if err != nil || !info.ModTime().Equal(lstat(c.t, c.source, dir).ModTime()) {
			return false
		}
	}
	return true
}

func TestFolderTimesAreRightWhenARunEnds(t *testing.T) {
	t.Parallel()
	c := newFoldersJob(t)
	for _, change := range []func(){
		func() {},
		func() { c.source.Write(rig.Files{"a/b/f": "rewritten in place"}) },
		func() { c.source.Remove("a/gone"); c.source.Remove("a/b/g") },
		func() { c.target.SetModTime("a", time.Now()) }, // as a kill before the times are set leaves it
	} {
		change()
		backdate(c.source)
		c.converge()
		rig.WantEqual(t, "whether the times are exact", c.hasFolderTimes(), true)
	}
}

func TestFolderTimesAndLinksInReadOnlyFoldersWithoutRoot(t *testing.T) {
	t.Parallel()
	c := newFoldersJob(t)
	c.agent.Unprivileged()
	c.target = rig.TreeAt(t, rig.TreeAt(t, c.agent.Home).Path("out"))
	for _, name := range []string{"a/b/second", "a/b/third"} {
		c.source.Chmod("a/b", 0o755)
		link(t, c.source, "a/b/f", name)
		c.source.Chmod("a/b", 0o555)
		backdate(c.source)
		c.sync()
		rig.WantEqual(t, "whether the times are exact", c.hasFolderTimes(), true)
		rig.WantEqual(t, "whether the names are one file", sameFile(t, c.target, "a/b/f", name), true)
		rig.WantMode(t, c.target.Path("a/b"), 0o555)
	}
}

func TestDaemonKeepsFolderTimesAndLinks(t *testing.T) {
	t.Parallel()
	c := newFoldersJob(t)
	backdate(c.source)
	daemon := c.agent.Start(append([]string{"sync"}, c.args("--set=settle=50ms", "--set=deleteDelay=0", "--set=rescanInterval=0")...)...)
	daemon.Eventually("the times are set", c.hasFolderTimes)

	link(t, c.source, "a/b/f", "a/link")
	daemon.Eventually("the link has arrived", func() bool { return c.target.Has("a/link") })
	daemon.Eventually("the times are set again", c.hasFolderTimes)

	c.source.Remove("a/gone")
	c.source.Write(rig.Files{"a/b/f": "rewritten in place"})
	backdate(c.source)
	c.agent.Run("status", "--wait", c.source.Root, c.target.Root).WantExit(0)
	rig.WantIdentical(t, c.source.Root, c.target.Root)
}

func TestAPlainMarkersTimeIsNotGivenToItsFolder(t *testing.T) {
	t.Parallel()
	bucket := rig.NewFakeBucket(t)
	bucket.PutFiles("p", rig.Files{"d/": "", "f": "1"})
	target := rig.NewTree(t, nil)
	agent := rig.NewAgent(t, bucket)
	agent.Sync(bucket.URL("p"), target.Root).WantExit(0)
	target.SetModTime("d", rig.LongAgo)
	agent.Sync(bucket.URL("p"), target.Root).WantExit(0)
	wantModTime(t, target, "d", rig.LongAgo)
}
