package mirror

import (
	"os"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestMirrorDeletesWhatAKillLeftUnrecorded(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		written string
		undo    func(*rig.Tree)
	}{
		"a new file":    {"new", func(tree *rig.Tree) { tree.Remove("new") }},
		"a new version": {"old", func(tree *rig.Tree) { tree.Remove("old") }},
		"a new type": {"old.rclonelink", func(tree *rig.Tree) {
			tree.Remove("old")
			tree.Write(rig.Files{"old": "3"})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := rig.NewMirrorJob(t, rig.Files{"stays": "0", "old": "1"}).Start()
			reply := j.Puts(c.written).HoldReply()
			j.Source.Write(rig.Files{c.written: "2"})
			j.Daemon.KillAt(reply, 1)
			c.undo(j.Source)
			j.Sync().WantExit(0)
			j.WantMirrored()
		})
	}
}

func TestMirrorDeletesAFileRemovedDuringItsUpload(t *testing.T) {
	t.Parallel()
	j := rig.NewMirrorJob(t, rig.Files{"stays": "0"}).Start()
	reply := j.Puts("d/f").HoldReply()
	j.Source.Write(rig.Files{"d/f": "1"})
	reply.Await(1)
	j.Source.Remove("d")
	j.Deliver(rig.Files{"later": "2"})
	reply.Release()
	j.AwaitMirrored()
}

func TestMirrorRestoresAFileThatReturnsDuringItsDeletion(t *testing.T) {
	t.Parallel()
	j := rig.NewMirrorJob(t, rig.Files{"stays": "0", "d/f": "1"}).Start()
	deletion := j.Proxy.On(s3op.DeleteObject).Key(rig.Key("d/f")).Hold()
	j.Source.Rename("d", "e")
	deletion.Await(1)
	j.Source.Rename("e", "d")
	j.Deliver(rig.Files{"d/later": "2"})
	deletion.Release()
	j.AwaitIdle()
	j.AwaitMirrored()
}

// The file is back, but too young to be sent, when the delay of its first deletion ends.
func TestMirrorDeletesAFileThatCameBackAndLeftAgain(t *testing.T) {
	t.Parallel()
	j := rig.NewMirrorJob(t, rig.Files{"stays": "0", "f": "1", "clock": "2"})
	j.Sync().WantExit(0)
	j.Set("deleteDelay=1s", "ignoreModifiedTimeLessThanSeconds=3600")
	j.Start()
	j.Source.Remove("f")
	j.Must(os.Rename(j.Source.Path("clock"), rig.NewTree(t, nil).Path("clock"))) // so that f cannot get its inode
	j.AwaitStatus("both are missed", func(s rig.Status) bool { return s.Orphans == 2 || s.Files < 3 })
	j.Source.Write(rig.Files{"f": "3"})
	j.Daemon.Eventually("the delay has ended", func() bool { return len(j.Bucket.Keys(rig.Key("clock"))) == 0 })
	j.Source.Write(rig.Files{"f": "4", "later": "5"})
	j.AwaitBacklog(2)
	j.Source.Remove("f")
	j.Source.Remove("later")
	j.AwaitMirrored()
}

func TestMirrorLeavesWhatIsExcludedOrUnreadable(t *testing.T) {
	t.Parallel()
	files := rig.Files{"stays": "0", "locked/x/f": "1", "old/f": "2", "old/removed": "3"}
	j := rig.NewMirrorJob(t, files)
	j.Agent.Unprivileged()
	j.Sync().WantExit(0)
	j.Source.Chmod("locked", 0)
	j.Source.Remove("old/removed")
	j.Set("excludes=old/")
	j.Sync().WantExit(3)

	j.Start()
	j.Run("status", "--wait").WantExit(3)
	j.Run("status", "--failed").WantStdout("locked/", "permission denied")
	j.WantNoDeletes()
	j.Bucket.WantFiles(rig.Prefix, files)

	j.Source.Chmod("locked", 0o755)
	j.Deliver(rig.Files{"locked/x/g": "4"})
	j.Run("status", "--wait").WantExit(0)
}

func TestMirrorKeepsWhatIsBehindALinkThatLeadsNowhere(t *testing.T) {
	t.Parallel()
	elsewhere := rig.NewTree(t, rig.Files{"data/f": "1"})
	j := rig.NewMirrorJob(t, rig.Files{
		"stays": "0", "link.rclonelink": elsewhere.Path("data"),
	}, "symlinks=follow", "followInto="+elsewhere.Root)
	j.Sync().WantExit(0)
	elsewhere.Rename("data", "away")
	j.Sync().WantExit(3)
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"stays": "0", "link/f": "1"})
}

func TestMirrorKeepsTheOldNameUntilTheNewOneIsStored(t *testing.T) {
	t.Parallel()
	j := rig.NewMirrorJob(t, rig.Files{"stays": "0", "old": "the only copy"})
	j.Sync().WantExit(0)
	j.Source.Rename("old", "new")
	refusal := j.Proxy.On(s3op.PutObject, s3op.CopyObject).Do(rig.Fail(403, "AccessDenied"))
	j.Sync().WantExit(3)
	j.WantNoDeletes()
	refusal.Remove()
	j.Sync().WantExit(0)
	j.WantMirrored()
}

func TestMirrorDeletesAMarkerThatAKillLeftUnrecorded(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJobOn(t, rig.NewFakeBucket(t), rig.Files{"stays": "0", "d/f": "1"}, "deletes=mirror").Start()
	reply := j.Puts("d/").HoldReply()
	j.Source.Remove("d/f")
	j.Daemon.KillAt(reply, 1)
	j.Source.Remove("d")
	j.Sync().WantExit(0)
	if left := j.Bucket.Keys(rig.Key("d/")); len(left) > 0 {
		t.Errorf("%v are left", left)
	}
}

func TestMirrorDeletesANewFileWhoseDirectoryWasReplacedDuringItsUpload(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"a/old": "1", "b/old": "2"}, "deletes=mirror", "deleteDelay=0").Start()
	isNewFile := func(r rig.Request) bool { return r.Key == rig.Key("a/f") || r.Key == rig.Key("a/new/f") }
	replies := j.Proxy.On(s3op.PutObject).Where(isNewFile).HoldReply()
	j.Source.Write(rig.Files{"a/f": "3", "a/new/f": "4"})
	replies.Await(2)
	j.Source.Swap("a", "b")
	j.AwaitSource()
	replies.Release()
	j.AwaitMirrored()
}
