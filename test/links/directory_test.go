package links

import (
	"os"
	"testing"

	"sync-agent/test/rig"
)

const fileSize = 1000

// newLinkedJob has not run yet. Its source has one file under the names a, b, sub/c and sub/d.
func newLinkedJob(t *testing.T) *copyJob {
	c := newCopyJob(t, rig.Files{"a": rig.Random(1, fileSize), "alone": ""})
	link(t, c.source, "a", "b", "sub/c", "sub/d")
	return c
}

// split makes a name a file of its own, with the same bytes and attributes.
func split(t *testing.T, tree *rig.Tree, name string) {
	rig.Exec(t, "cp", "-p", tree.Path(name), tree.Path("copy"))
	tree.Rename("copy", name)
}

func TestDirectoryFollowsChangesToHardLinks(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		change  func(*testing.T, *rig.Tree)
		written int64
	}{
		"a name is added":   {func(t *testing.T, s *rig.Tree) { link(t, s, "a", "0", "new/e") }, 0},
		"a name is renamed": {func(_ *testing.T, s *rig.Tree) { s.Rename("b", "sub/b") }, 0},
		"names are removed": {func(_ *testing.T, s *rig.Tree) { s.Remove("sub"); s.Remove("a") }, 0},
		"a name is split":   {func(t *testing.T, s *rig.Tree) { split(t, s, "b") }, fileSize},
		"it is split in two pairs": {func(t *testing.T, s *rig.Tree) {
			split(t, s, "sub/c")
			s.Remove("sub/d")
			link(t, s, "sub/c", "sub/d")
		}, fileSize},
		"it is rewritten":  {func(_ *testing.T, s *rig.Tree) { s.Write(rig.Files{"b": rig.Random(2, fileSize)}) }, fileSize},
		"its mode changes": {func(_ *testing.T, s *rig.Tree) { s.Chmod("a", 0o400) }, fileSize},
		"an empty file and a symbolic link get names": {func(t *testing.T, s *rig.Tree) {
			s.Write(rig.Files{"symlink.rclonelink": "a"})
			link(t, s, "symlink", "sub/symlink")
			link(t, s, "alone", "sub/empty")
		}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newLinkedJob(t)
			rig.WantEqual(t, "the bytes that the first run writes", c.converge(), fileSize)
			test.change(t, c.source)
			rig.WantEqual(t, "the bytes that the change takes", c.converge(), test.written)
			c.agent.Run("verify", c.source.Root, c.target.Root).WantExit(0)
		})
	}
}

func TestDirectoryJoinsCopiesUnlessThePolicyKeepsThem(t *testing.T) {
	t.Parallel()
	for overwrite, joined := range map[string]bool{"safe": true, "always": true, "newer": false, "never": false} {
		t.Run(overwrite, func(t *testing.T) {
			t.Parallel()
			c := newLinkedJob(t)
			rig.Exec(t, "rsync", "-a", c.source.Root+"/", c.target.Root)
			rig.WantEqual(t, "the bytes written", c.sync("--set=overwrite="+overwrite).Bytes, 0)
			rig.WantEqual(t, "whether the copies are joined", sameFile(t, c.target, "a", "sub/d"), joined)
		})
	}
}

func TestReversedRunJoinsNothingAndSetsOnlyTheTimesOfNewFolders(t *testing.T) {
	t.Parallel()
	c := newLinkedJob(t)
	c.source.Write(rig.Files{"lost/f": "1"})
	c.source.SetModTime("lost", rig.LongAgo)
	c.converge()
	split(t, c.source, "b")
	c.source.Remove("lost")
	c.source.SetModTime("sub", rig.LongAgo)

	for range 2 {
		c.agent.Sync(c.target.Root, c.source.Root).WantExit(0)
		rig.WantEqual(t, "whether the files are joined", sameFile(t, c.source, "a", "b"), false)
		wantModTime(t, c.source, "sub", rig.LongAgo)
		wantModTime(t, c.source, "lost", rig.LongAgo)
	}
}

func TestDirectoryNeverLinksToWhatSomeoneHasPutThere(t *testing.T) {
	t.Parallel()
	for name, tamper := range map[string]func(*testing.T, *rig.Tree){
		"an edit with the mtime put back": func(t *testing.T, target *rig.Tree) {
			before := lstat(t, target, "a").ModTime()
			target.Write(rig.Files{"a": "evil"})
			target.SetModTime("a", before)
		},
		"a symbolic link to the right bytes": func(t *testing.T, target *rig.Tree) {
			target.Write(rig.Files{"a.rclonelink": rig.NewTree(t, rig.Files{"f": "ours"}).Path("f")})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCopyJob(t, rig.Files{"a": "ours"})
			link(t, c.source, "a", "b")
			c.converge()
			tamper(t, c.target)
			link(t, c.source, "a", "new")
			c.agent.Sync(c.args()...).WantExit(3)
			rig.WantEqual(t, "the new name's bytes", c.target.Files()["new"], "ours")
			rig.WantEqual(t, "whether it is linked to the other file", sameFile(t, c.target, "a", "new"), false)
		})
	}
}

// To the next run, this looks like a kill between making a link and recording it.
func TestDirectoryKnowsItsFileAfterALinkThatItDidNotRecord(t *testing.T) {
	t.Parallel()
	c := newLinkedJob(t)
	c.converge()
	link(t, c.target, "a", "e")
	link(t, c.source, "a", "e")
	c.source.Remove("sub")
	rig.WantEqual(t, "the bytes written", c.converge(), 0)
}

func TestRepairKeepsHardLinks(t *testing.T) {
	t.Parallel()
	c := newLinkedJob(t)
	c.converge()
	for _, damage := range []func(){
		func() { c.target.Remove("b") },
		func() { c.target.Write(rig.Files{"b": rig.Random(2, fileSize)}) },
	} {
		damage()
		c.agent.Run("verify", "--repair", c.source.Root, c.target.Root).WantExit(0)
		rig.WantIdentical(t, c.source.Root, c.target.Root)
	}
}

func TestDirectoryGetsItsLinksAndTimesThroughKills(t *testing.T) {
	t.Parallel()
	c := newCopyJob(t, rig.Files{"f": "1"})
	names := numbered(1500)
	link(t, c.source, "f", names...)
	for _, awaited := range []string{"d1", "d3", "d5"} {
		run := c.agent.Start(append([]string{"sync"}, c.args("--set=settle=10ms")...)...)
		run.Eventually("some names are there", func() bool { return c.target.Has(awaited) })
		run.Kill()
	}
	c.converge()
}

func TestMountedExFATGetsACopyOfEachName(t *testing.T) {
	t.Parallel()
	c := newLinkedJob(t)
	rig.ExFAT(t, c.target.Root)
	c.source.AwaitSteady()
	rig.WantEqual(t, "the files written", c.sync().OK, 5)
	c.target.WantFiles(c.source.Files())
	rig.WantEqual(t, "the files that a second run writes", c.sync().OK, 0)
}

func TestMountedFileSystemsOfADestinationGetOneCopyEach(t *testing.T) {
	t.Parallel()
	c := newLinkedJob(t)
	rig.Tmpfs(t, c.target.Path("sub"), rig.MiB)
	rig.WantEqual(t, "the bytes written", c.sync().Bytes, 2*fileSize)
	c.target.WantFiles(c.source.Files())
	rig.WantEqual(t, "whether each has one file", sameFile(t, c.target, "a", "b") && sameFile(t, c.target, "sub/c", "sub/d"), true)
}

func TestMountedSnapshotsWithEqualInodesStaySeparateFiles(t *testing.T) {
	t.Parallel()
	c := newCopyJob(t, rig.Files{"monday/": "", "tuesday/": ""})
	contents := rig.NewTree(t, rig.Files{"a": "1"})
	link(t, contents, "a", "b")
	image := rig.NewTree(t, nil)
	rig.Exec(t, "mkfs.ext4", "-q", "-d", contents.Root, image.Path("monday"), "2M")
	rig.Exec(t, "cp", image.Path("monday"), image.Path("tuesday"))
	for _, day := range []string{"monday", "tuesday"} {
		rig.Exec(t, "mount", "-o", "loop,ro", image.Path(day), c.source.Path(day))
		t.Cleanup(func() { rig.Exec(t, "umount", "--lazy", c.source.Path(day)) })
	}
	c.converge()
}

func TestDryRunLinksNothingAndSetsNoTime(t *testing.T) {
	t.Parallel()
	c := newLinkedJob(t)
	c.converge()
	link(t, c.source, "a", "e")
	c.target.SetModTime("sub", rig.LongAgo)
	rig.WantEqual(t, "the files that would be written", c.sync("--dry-run").OK, 1)
	if _, err := os.Lstat(c.target.Path("e")); err == nil {
		t.Fatal("the link was made")
	}
	wantModTime(t, c.target, "sub", rig.LongAgo)
}
