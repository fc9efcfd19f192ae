package test

import (
	"os"
	"strings"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestDaemonSendsAWriteMadeDuringTheUpload(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, nil, "settle=0").start()
	reply := j.puts("f").HoldReply()
	j.source.Write(rig.Files{"f": "AAAA"})
	reply.Await(1)
	before, err := os.Stat(j.source.Path("f"))
	j.must(err)
	j.source.Write(rig.Files{"f": "BBBB"})
	j.must(os.Chtimes(j.source.Path("f"), time.Time{}, before.ModTime()))
	j.deliver(rig.Files{"later": "so the events of f have been seen"})
	reply.Release()
	j.awaitSource()
}

// Renaming a directory moves no ctime inside it, so the file equals its record again.
func TestDaemonUndoesAnUploadWhoseDirectoryWasSwappedBack(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, rig.Files{"a/f": "of a", "b/f": "of b"}).start()
	writes := j.proxy.On(s3op.PutObject, s3op.CopyObject).Where(func(r rig.Request) bool { return strings.HasSuffix(r.Key, "/f") }).HoldReply()
	j.swapAAndB()
	writes.Await(2)
	j.swapAAndB()
	j.deliver(rig.Files{"a/later": "1", "b/later": "2"})
	writes.Release()
	j.awaitIdle()
	j.bucket.WantTree(daemonPrefix, j.source)
}

func TestDaemonUndoesAMarkerWhoseModeWasPutBack(t *testing.T) {
	t.Parallel()
	j := newDaemonJobOn(t, rig.NewFakeBucket(t), rig.Files{"d/f": "1"}).start()
	marker := j.puts("d/").HoldReply()
	j.source.Chmod("d", 0o777)
	marker.Await(1)
	j.source.Chmod("d", 0o755)
	j.deliver(rig.Files{"later": "2"})
	marker.Release()
	j.awaitIdle()
	if mode := j.bucket.Head(daemonKey("d/")).Metadata["mode"]; !strings.HasSuffix(mode, "755") {
		t.Errorf("the marker's mode is %s, want 755", mode)
	}
}

func TestDaemonUndoesAWriteThatAKillLeftUnrecorded(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, mirrorFiles("a", 40)) // so many that a spot check is unlikely to find it
	j.source.Write(rig.Files{"a/f": "first"})
	j.start()
	outside := rig.NewTree(t, rig.Files{"new/f": "second"})
	reply := j.puts("a/f").HoldReply()
	j.must(os.Rename(j.source.Path("a"), outside.Path("old")))
	j.must(os.Rename(outside.Path("new"), j.source.Path("a")))
	reply.Await(1)
	j.Kill()
	reply.Drop()

	j.source.Remove("a")
	j.must(os.Rename(outside.Path("old"), j.source.Path("a")))
	j.once().WantExit(0)
	j.bucket.WantTree(daemonPrefix, j.source)
}

func TestDaemonUpdatesAFileWrittenThroughALinkInANewDirectory(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, rig.Files{"a/f": "1"}).start()
	outside := rig.NewTree(t, rig.Files{"new/": ""})
	j.must(os.Link(j.source.Path("a/f"), outside.Path("new/f")))
	j.must(daemonAppend(outside.Path("new/f"), "2"))
	j.must(os.Rename(outside.Path("new"), j.source.Path("new")))
	j.awaitObjects(rig.Files{"new/f": "12"})
	j.awaitIdle()
	j.bucket.WantTree(daemonPrefix, j.source)
}

func TestDaemonCountsAVanishedFileOnce(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, nil, "settle=0").start()
	j.command("pause").WantExit(0)
	j.source.Write(rig.Files{"brief": "1"})
	j.awaitStatus("it has settled", func(s daemonStatus) bool { return s.OldestSeconds > 0.2 })
	j.source.Remove("brief")
	j.source.Write(rig.Files{"later": "2"})
	j.awaitBacklog(2)
	j.command("resume").WantExit(0)
	j.awaitIdle()
	j.Stop().WantCounts(rig.Counts{OK: 1, Vanished: 1})
	j.wantLogged(1, `"msg":"vanished"`)
}

func TestDaemonCountsAFailedFileThatVanishes(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, nil).start()
	j.puts("refused").Do(rig.Fail(403, "AccessDenied"))
	j.source.Write(rig.Files{"refused": "1"})
	j.awaitStatus("it has failed", func(s daemonStatus) bool { return s.Failed == 1 })
	j.source.Remove("refused")
	j.awaitBacklog(0)
	if got := j.Stop().Summary().Vanished; got != 1 {
		t.Errorf("%d vanished, want 1", got)
	}
}

func TestDaemonUndoesAModeThatAKillLeftUnrecorded(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"d/", "d/f"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newDaemonJobOn(t, rig.NewFakeBucket(t), rig.Files{"d/f": "1"})
			j.source.Chmod(name, 0o700)
			j.start()
			reply := j.proxy.On(s3op.PutObject, s3op.CopyObject).Key(daemonKey(name)).HoldReply()
			j.source.Chmod(name, 0o777)
			reply.Await(1)
			j.Kill()
			reply.Drop()
			j.source.Chmod(name, 0o700)
			j.once().WantExit(0)
			if mode := j.bucket.Head(daemonKey(name)).Metadata["mode"]; !strings.HasSuffix(mode, "700") {
				t.Errorf("the object's mode is %s, want 700", mode)
			}
		})
	}
}
