package daemon

import (
	"os"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestDaemonSendsAWriteMadeDuringTheUpload(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, nil, "settle=0").Start()
	reply := j.Puts("f").HoldReply()
	j.Source.Write(rig.Files{"f": "AAAA"})
	reply.Await(1)
	before, err := os.Stat(j.Source.Path("f"))
	j.Must(err)
	j.Source.Write(rig.Files{"f": "BBBB"})
	j.Source.SetModTime("f", before.ModTime())
	j.Deliver(rig.Files{"later": "so the events of f have been seen"})
	reply.Release()
	j.AwaitSource()
}

// Renaming a directory moves no ctime inside it, so the file equals its record again.
func TestDaemonUndoesAnUploadWhoseDirectoryWasSwappedBack(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"a/f": "of a", "b/f": "of b"}).Start()
	writes := j.Proxy.On(s3op.PutObject, s3op.CopyObject).Where(func(r rig.Request) bool {
		return strings.HasSuffix(r.Key, "/f")
	}).HoldReply()
	j.Source.Swap("a", "b")
	writes.Await(2)
	j.Source.Swap("a", "b")
	j.Deliver(rig.Files{"a/later": "1", "b/later": "2"})
	writes.Release()
	j.AwaitIdle()
	j.WantMirrored()
}

func TestDaemonUndoesAMarkerWhoseModeWasPutBack(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJobOn(t, rig.NewFakeBucket(t), rig.Files{"d/f": "1"}).Start()
	marker := j.Puts("d/").HoldReply()
	j.Source.Chmod("d", 0o777)
	marker.Await(1)
	j.Source.Chmod("d", 0o755)
	j.Deliver(rig.Files{"later": "2"})
	marker.Release()
	j.AwaitIdle()
	if mode := j.Bucket.Head(rig.Key("d/")).Metadata["mode"]; !strings.HasSuffix(mode, "755") {
		t.Errorf("the marker's mode is %s, want 755", mode)
	}
}

func TestDaemonUndoesAWriteThatAKillLeftUnrecorded(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.EmptyFiles("a", 40)) // so many that a spot check is unlikely to find it
	j.Source.Write(rig.Files{"a/f": "first"})
	j.Start()
	outside := rig.NewTree(t, rig.Files{"new/f": "second"})
	reply := j.Puts("a/f").HoldReply()
	j.Must(os.Rename(j.Source.Path("a"), outside.Path("old")))
	j.Must(os.Rename(outside.Path("new"), j.Source.Path("a")))
	j.Daemon.KillAt(reply, 1)

	j.Source.Remove("a")
	j.Must(os.Rename(outside.Path("old"), j.Source.Path("a")))
	j.Sync().WantExit(0)
	j.WantMirrored()
}

func TestDaemonUpdatesAFileWrittenThroughALinkInANewDirectory(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"a/f": "1"}).Start()
	outside := rig.NewTree(t, rig.Files{"new/": ""})
	j.Must(os.Link(j.Source.Path("a/f"), outside.Path("new/f")))
	j.Must(rig.Append(outside.Path("new/f"), "2"))
	j.Must(os.Rename(outside.Path("new"), j.Source.Path("new")))
	j.AwaitObjects(rig.Files{"new/f": "12"})
	j.AwaitIdle()
	j.WantMirrored()
}

func TestDaemonCountsAVanishedFileOnce(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, nil, "settle=0").Start()
	j.Run("pause").WantExit(0)
	j.Source.Write(rig.Files{"brief": "1"})
	j.AwaitStatus("it has settled", func(s rig.Status) bool { return s.OldestSeconds > 0.2 })
	j.Source.Remove("brief")
	j.Source.Write(rig.Files{"later": "2"})
	j.AwaitBacklog(2)
	j.Run("resume").WantExit(0)
	j.AwaitIdle()
	j.Daemon.Stop().WantCounts(rig.Counts{OK: 1, Vanished: 1})
	j.WantLogged(1, `"msg":"vanished"`)
}

func TestDaemonCountsAFailedFileThatVanishes(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, nil).Start()
	j.Puts("refused").Do(rig.Fail(403, "AccessDenied"))
	j.Source.Write(rig.Files{"refused": "1"})
	j.AwaitStatus("it has failed", func(s rig.Status) bool { return s.Failed == 1 })
	j.Source.Remove("refused")
	j.AwaitBacklog(0)
	if got := j.Daemon.Stop().Summary().Vanished; got != 1 {
		t.Errorf("%d vanished, want 1", got)
	}
}

func TestDaemonUndoesAModeThatAKillLeftUnrecorded(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"d/", "d/f"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := rig.NewDaemonJobOn(t, rig.NewFakeBucket(t), rig.Files{"d/f": "1"})
			j.Source.Chmod(name, 0o700)
			j.Start()
			reply := j.Proxy.On(s3op.PutObject, s3op.CopyObject).Key(rig.Key(name)).HoldReply()
			j.Source.Chmod(name, 0o777)
			j.Daemon.KillAt(reply, 1)
			j.Source.Chmod(name, 0o700)
			j.Sync().WantExit(0)
			if mode := j.Bucket.Head(rig.Key(name)).Metadata["mode"]; !strings.HasSuffix(mode, "700") {
				t.Errorf("the object's mode is %s, want 700", mode)
			}
		})
	}
}
