package test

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
		"a new type":    {"old.rclonelink", func(tree *rig.Tree) { tree.Remove("old"); tree.Write(rig.Files{"old": "3"}) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newMirrorJob(t, rig.Files{"stays": "0", "old": "1"}).start()
			reply := j.puts(c.written).HoldReply()
			j.source.Write(rig.Files{c.written: "2"})
			reply.Await(1)
			j.Kill()
			reply.Drop()
			c.undo(j.source)
			j.once().WantExit(0)
			j.bucket.WantTree(daemonPrefix, j.source)
		})
	}
}

func TestMirrorDeletesAFileRemovedDuringItsUpload(t *testing.T) {
	t.Parallel()
	j := newMirrorJob(t, rig.Files{"stays": "0"}).start()
	reply := j.puts("d/f").HoldReply()
	j.source.Write(rig.Files{"d/f": "1"})
	reply.Await(1)
	j.source.Remove("d")
	j.deliver(rig.Files{"later": "2"})
	reply.Release()
	j.awaitMirror()
}

func TestMirrorRestoresAFileThatReturnsDuringItsDeletion(t *testing.T) {
	t.Parallel()
	j := newMirrorJob(t, rig.Files{"stays": "0", "d/f": "1"}).start()
	deletion := j.proxy.On(s3op.DeleteObject).Key(daemonKey("d/f")).Hold()
	j.source.Rename("d", "e")
	deletion.Await(1)
	j.source.Rename("e", "d")
	j.deliver(rig.Files{"d/later": "2"})
	deletion.Release()
	j.awaitIdle()
	j.awaitMirror()
}

// The file is back, but too young to be sent, when the delay of its first deletion ends.
func TestMirrorDeletesAFileThatCameBackAndLeftAgain(t *testing.T) {
	t.Parallel()
	j := newMirrorJob(t, rig.Files{"stays": "0", "f": "1", "clock": "2"})
	j.once().WantExit(0)
	j.settings = []string{"deletes=mirror", "deleteDelay=1s", "ignoreModifiedTimeLessThanSeconds=3600"}
	j.start()
	j.source.Remove("f")
	j.must(os.Rename(j.source.Path("clock"), rig.NewTree(t, nil).Path("clock"))) // so that f cannot get its inode
	j.awaitStatus("both are missed", func(s daemonStatus) bool { return s.Orphans == 2 || s.Files < 3 })
	j.source.Write(rig.Files{"f": "3"})
	j.Eventually("the delay has ended", func() bool { return len(j.bucket.Keys(daemonKey("clock"))) == 0 })
	j.source.Write(rig.Files{"f": "4", "later": "5"})
	j.awaitBacklog(2)
	j.source.Remove("f")
	j.source.Remove("later")
	j.awaitMirror()
}

func TestMirrorLeavesWhatIsExcludedOrUnreadable(t *testing.T) {
	t.Parallel()
	files := rig.Files{"stays": "0", "locked/x/f": "1", "old/f": "2", "old/removed": "3"}
	j := newMirrorJob(t, files)
	j.agent.Unprivileged()
	j.once().WantExit(0)
	j.source.Chmod("locked", 0)
	j.source.Remove("old/removed")
	j.settings = append(j.settings, "excludes=old/")
	j.once().WantExit(3)

	j.start()
	j.command("status", "--wait").WantExit(3)
	j.command("status", "--failed").WantStdout("locked/", "permission denied")
	j.wantNoDeletes()
	j.bucket.WantFiles(daemonPrefix, files)

	j.source.Chmod("locked", 0o755)
	j.deliver(rig.Files{"locked/x/g": "4"})
	j.command("status", "--wait").WantExit(0)
}

func TestMirrorKeepsWhatIsBehindALinkThatLeadsNowhere(t *testing.T) {
	t.Parallel()
	elsewhere := rig.NewTree(t, rig.Files{"data/f": "1"})
	j := newMirrorJob(t, rig.Files{"stays": "0", "link.rclonelink": elsewhere.Path("data")}, "symlinks=follow", "followInto="+elsewhere.Root)
	j.once().WantExit(0)
	elsewhere.Rename("data", "away")
	j.once().WantExit(3)
	j.bucket.WantFiles(daemonPrefix, rig.Files{"stays": "0", "link/f": "1"})
}

func TestMirrorKeepsTheOldNameUntilTheNewOneIsStored(t *testing.T) {
	t.Parallel()
	j := newMirrorJob(t, rig.Files{"stays": "0", "old": "the only copy"})
	j.once().WantExit(0)
	j.source.Rename("old", "new")
	refusal := j.proxy.On(s3op.PutObject, s3op.CopyObject).Do(rig.Fail(403, "AccessDenied"))
	j.once().WantExit(3)
	j.wantNoDeletes()
	refusal.Remove()
	j.once().WantExit(0)
	j.bucket.WantTree(daemonPrefix, j.source)
}

func TestMirrorDeletesAMarkerThatAKillLeftUnrecorded(t *testing.T) {
	t.Parallel()
	j := newDaemonJobOn(t, rig.NewFakeBucket(t), rig.Files{"stays": "0", "d/f": "1"}, "deletes=mirror").start()
	reply := j.puts("d/").HoldReply()
	j.source.Remove("d/f")
	reply.Await(1)
	j.Kill()
	reply.Drop()
	j.source.Remove("d")
	j.once().WantExit(0)
	if left := j.bucket.Keys(daemonKey("d/")); len(left) > 0 {
		t.Errorf("%v are left", left)
	}
}

func TestMirrorDeletesANewFileWhoseDirectoryWasReplacedDuringItsUpload(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, rig.Files{"a/old": "1", "b/old": "2"}, "deletes=mirror", "deleteDelay=0").start()
	replies := j.proxy.On(s3op.PutObject).Where(func(r rig.Request) bool { return r.Key == daemonKey("a/f") || r.Key == daemonKey("a/new/f") }).HoldReply()
	j.source.Write(rig.Files{"a/f": "3", "a/new/f": "4"})
	replies.Await(2)
	j.swapAAndB()
	j.awaitSource()
	replies.Release()
	j.awaitMirror()
}
