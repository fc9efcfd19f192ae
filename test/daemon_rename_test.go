package test

import (
	"os"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestDaemonCopiesRenamedFilesOnTheServer(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"once", "daemon"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			j := newMirrorJob(t, rig.Files{
				"a": rig.Random(1, 300*rig.KiB), "d/x/b +%é": rig.Random(2, 300*rig.KiB), "d/in parts": rig.Random(3, 6*rig.MiB),
			}, "deleteDelay=1h", "partSize=5MiB", "smallFileThreshold=5MiB")
			j.once().WantExit(0)
			if mode == "daemon" {
				j.start()
			}
			j.proxy.ClearLog()
			j.source.Rename("a", "renamed")
			j.source.Rename("d", "moved")
			if mode == "daemon" {
				j.awaitSource()
				j.awaitOrphans(3)
				j.command("confirm-deletes").WantExit(0)
				j.command("status", "--wait").WantExit(0)
			} else {
				j.once().WantExit(0).WantCounts(rig.Counts{OK: 3, Deleted: 3})
			}
			j.bucket.WantTree(daemonPrefix, j.source)
			j.wantRequests(0, s3op.PutObject, s3op.UploadPart)
		})
	}
}

func TestDaemonUploadsARenamedFileThatCannotBeCopiedSafely(t *testing.T) {
	t.Parallel()
	const size = 300 * rig.KiB
	for name, spoil := range map[string]func(*daemonJob){
		"the file was edited": func(j *daemonJob) {
			before, err := os.Stat(j.source.Path("old"))
			j.must(err)
			j.source.Write(rig.Files{"old": rig.Random(2, size)})
			j.must(os.Chtimes(j.source.Path("old"), before.ModTime(), before.ModTime()))
		},
		"the object was replaced": func(j *daemonJob) { j.bucket.Put(daemonKey("old"), rig.Random(3, size)) },
		"the object was deleted":  func(j *daemonJob) { j.bucket.Delete(daemonKey("old")) },
		"copies are denied":       func(j *daemonJob) { j.proxy.On(s3op.CopyObject).Do(rig.Fail(403, "AccessDenied")) },
		"copies are unknown":      func(j *daemonJob) { j.proxy.On(s3op.CopyObject).Do(rig.Fail(501, "NotImplemented")) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newDaemonJob(t, rig.Files{"old": rig.Random(1, size)}).start()
			j.command("pause").WantExit(0)
			spoil(j)
			j.source.Rename("old", "new")
			j.command("resume").WantExit(0)
			j.command("status", "--wait").WantExit(0)
			if j.bucket.Get(daemonKey("new")) != j.source.Files()["new"] {
				t.Error("the new key does not hold the file")
			}
		})
	}
}

func TestDaemonFollowsRotatedLogs(t *testing.T) {
	t.Parallel()
	j := newDaemonJob(t, rig.Files{"log": rig.Random(1, 300*rig.KiB), "log.1": rig.Random(2, 300*rig.KiB)}).start()
	for round := range uint64(2) {
		j.source.Rename("log.1", "log.2")
		j.source.Rename("log", "log.1")
		j.source.Write(rig.Files{"log": rig.Random(3+round, 300*rig.KiB)})
		j.awaitMirror()
	}
}
