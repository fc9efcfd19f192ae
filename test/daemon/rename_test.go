package daemon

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
			j := rig.NewMirrorJob(t, rig.Files{
				"a": rig.Random(1, 300*rig.KiB), "d/x/b +%é": rig.Random(2, 300*rig.KiB), "d/in parts": rig.Random(3, 6*rig.MiB),
			}, "deleteDelay=1h", "partSize=5MiB", "smallFileThreshold=5MiB")
			j.Sync().WantExit(0)
			if mode == "daemon" {
				j.Start()
			}
			j.Proxy.ClearLog()
			j.Source.Rename("a", "renamed")
			j.Source.Rename("d", "moved")
			if mode == "daemon" {
				j.AwaitSource()
				j.AwaitOrphans(3)
				j.Run("confirm-deletes").WantExit(0)
				j.Run("status", "--wait").WantExit(0)
			} else {
				j.Sync().WantExit(0).WantCounts(rig.Counts{OK: 3, Deleted: 3})
			}
			j.WantMirrored()
			j.WantRequests(0, s3op.PutObject, s3op.UploadPart)
		})
	}
}

func TestDaemonUploadsARenamedFileThatCannotBeCopiedSafely(t *testing.T) {
	t.Parallel()
	const size = 300 * rig.KiB
	for name, spoil := range map[string]func(*rig.Job){
		"the file was edited": func(j *rig.Job) {
			before, err := os.Stat(j.Source.Path("old"))
			j.Must(err)
			j.Source.Write(rig.Files{"old": rig.Random(2, size)})
			j.Must(os.Chtimes(j.Source.Path("old"), before.ModTime(), before.ModTime()))
		},
		"the object was replaced": func(j *rig.Job) { j.Bucket.Put(rig.Key("old"), rig.Random(3, size)) },
		"the object was deleted":  func(j *rig.Job) { j.Bucket.Delete(rig.Key("old")) },
		"copies are denied":       func(j *rig.Job) { j.Proxy.On(s3op.CopyObject).Do(rig.Fail(403, "AccessDenied")) },
		"copies are unknown":      func(j *rig.Job) { j.Proxy.On(s3op.CopyObject).Do(rig.Fail(501, "NotImplemented")) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := rig.NewDaemonJob(t, rig.Files{"old": rig.Random(1, size)}).Start()
			j.Run("pause").WantExit(0)
			spoil(j)
			j.Source.Rename("old", "new")
			j.Run("resume").WantExit(0)
			j.Run("status", "--wait").WantExit(0)
			if j.Bucket.Get(rig.Key("new")) != j.Source.Files()["new"] {
				t.Error("the new key does not hold the file")
			}
		})
	}
}

func TestDaemonFollowsRotatedLogs(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJob(t, rig.Files{"log": rig.Random(1, 300*rig.KiB), "log.1": rig.Random(2, 300*rig.KiB)}).Start()
	for round := range uint64(2) {
		j.Source.Rename("log.1", "log.2")
		j.Source.Rename("log", "log.1")
		j.Source.Write(rig.Files{"log": rig.Random(3+round, 300*rig.KiB)})
		j.AwaitMirrored()
	}
}
