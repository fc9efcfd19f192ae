package test

import (
	"fmt"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func newMirrorJob(t *testing.T, files rig.Files, settings ...string) *daemonJob {
	t.Helper()
	return newDaemonJob(t, files, append(settings, "deletes=mirror", "deleteDelay=0")...)
}

func (j *daemonJob) awaitOrphans(files int) {
	j.t.Helper()
	j.awaitStatus("the files are missed", func(s daemonStatus) bool { return s.Orphans == files && s.Backlog == 0 })
}

func TestMirrorIsOffByDefault(t *testing.T) {
	t.Parallel()
	files := rig.Files{"stays": "0", "a": "1", "d/b": "2"}
	j := newDaemonJob(t, files, "deleteDelay=0").start()
	j.source.Remove("a")
	j.source.Remove("d")
	j.awaitOrphans(2)
	j.command("confirm-deletes")
	j.command("status", "--wait").WantExit(0)
	j.Stop()
	j.once().WantExit(0).WantCounts(rig.Counts{Skip: 1})
	j.wantNoDeletes()
	j.bucket.WantFiles(daemonPrefix, files)
}

func TestMirrorDeletesOnlyWhatTheJobRecorded(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"once", "daemon"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			j := newMirrorJob(t, rig.Files{"stays": "0", "a": "1", "d/x/b": "2", "l.rclonelink": "a", "hollow/": "", "replaced": "3"})
			j.bucket.Put(daemonKey("d/foreign"), "theirs")
			j.bucket.Put(daemonPrefix+"-other/a", "theirs")
			j.once().WantExit(0)
			if mode == "daemon" {
				j.start()
			}
			j.bucket.Put(daemonKey("replaced"), "theirs now")
			for _, name := range []string{"a", "d", "l", "hollow", "replaced"} {
				j.source.Remove(name)
			}
			if mode == "daemon" {
				j.command("status", "--wait").WantExit(0)
			} else {
				j.agent.Sync(append(j.args(), "--dry-run")...).WantExit(0).WantCounts(rig.Counts{Skip: 1, Deleted: 3})
				j.wantNoDeletes()
				j.once().WantExit(0).WantCounts(rig.Counts{Skip: 1, Deleted: 3})
			}
			j.bucket.WantFiles(daemonPrefix, rig.Files{"stays": "0", "d/foreign": "theirs", "replaced": "theirs now"})
			j.bucket.WantFiles(daemonPrefix+"-other", rig.Files{"a": "theirs"})
			if markers := j.bucket.Keys(daemonKey("hollow/")); len(markers) > 0 {
				t.Errorf("markers are left: %v", markers)
			}
		})
	}
}

func TestMirrorFollowsEvents(t *testing.T) {
	t.Parallel()
	j := newMirrorJob(t, rig.Files{"stays": "0", "a": "1", "d/x/b": "2", "e/x/c": "3"}).start()
	j.source.Remove("a")
	j.source.Remove("d")
	j.source.Rename("e", "f")
	j.awaitMirror()
	j.awaitIdle()
	j.wantLogged(3, `"msg":"deleted"`)
}

func TestMirrorWaitsOutTheDelay(t *testing.T) {
	t.Parallel()
	files := rig.Files{"stays": "0", "returns": "1", "goes": "2"}
	j := newMirrorJob(t, files, "deleteDelay=1h").start()
	j.source.Remove("returns")
	j.source.Remove("goes")
	j.awaitOrphans(2)
	j.Kill()
	j.start()
	j.deliver(rig.Files{"returns": "3"})
	j.awaitOrphans(1)
	j.wantNoDeletes()

	j.command("confirm-deletes").WantExit(0).WantStdout("1 file")
	j.awaitMirror()
}

func TestMirrorRetriesARefusedDeletion(t *testing.T) {
	t.Parallel()
	j := newMirrorJob(t, rig.Files{"stays": "0", "goes": "1"})
	j.once().WantExit(0)
	j.proxy.On(s3op.DeleteObject).Times(2).Do(rig.Fail(403, "AccessDenied"))
	j.source.Remove("goes")
	j.once().WantExit(3)
	j.launch()
	j.awaitMirror()
}

func mirrorFiles(dir string, count int) rig.Files {
	files := rig.Files{}
	for i := range count {
		files[fmt.Sprintf("%s/%d", dir, i)] = ""
	}
	return files
}

func TestMirrorGuardAddsUpADaysDeletions(t *testing.T) {
	t.Parallel()
	j := newDaemonJobOn(t, rig.NewFakeBucket(t), mirrorFiles("many", 100), "deletes=mirror")
	j.source.Write(rig.Files{"stays": "0", "a": "1", "b": "2"})
	j.once().WantExit(0)

	j.source.Remove("many")
	j.once().WantExit(0).WantCounts(rig.Counts{Skip: 3, Deleted: 100})
	j.source.Remove("a")
	j.once().WantExit(3).WantCounts(rig.Counts{Skip: 2}).WantStderr("confirm-deletes")
	j.once("maxDeletes=101").WantExit(0).WantCounts(rig.Counts{Skip: 2, Deleted: 1})

	j.source.Remove("b")
	j.once().WantExit(3)
	j.command("confirm-deletes").WantExit(0).WantStdout("1 file")
	j.once().WantExit(0).WantCounts(rig.Counts{Skip: 1, Deleted: 1})
	j.bucket.WantTree(daemonPrefix, j.source)
}

func TestMirrorGuardHoldsAMassDeletionUntilItIsConfirmed(t *testing.T) {
	t.Parallel()
	j := newDaemonJobOn(t, rig.NewFakeBucket(t), mirrorFiles("many", 101), "deletes=mirror", "deleteDelay=0")
	j.source.Write(rig.Files{"stays": "0"})
	j.start()
	j.source.Rename("many", "../"+j.bucket.Name) // all in one instant
	j.awaitStatus("all are held", func(s daemonStatus) bool { return s.State == "blocked" && s.Run.Counts.DeletesHeld == 101 })
	j.deliver(rig.Files{"new": "uploads go on"})
	j.wantLogged(1, "confirm-deletes")

	j.Kill()
	j.launch()
	j.AwaitOutput("confirm-deletes")
	j.command("status", "--wait").WantExit(3).WantStdout("101 deletions are held")
	j.wantNoDeletes()
	j.command("confirm-deletes").WantExit(0).WantStdout("101 files")
	j.command("status", "--wait").WantExit(0)
	j.bucket.WantTree(daemonPrefix, j.source)
}

func TestMirrorGuardNeverEmptiesTheDestinationUnasked(t *testing.T) {
	t.Parallel()
	j := newMirrorJob(t, rig.Files{"d/a": "1", "d/b": "2"}, "maxDeletes=100%")
	j.once().WantExit(0)
	j.source.Remove("d")
	j.once().WantExit(3).WantStderr("confirm-deletes")

	// A confirmation covers neither a file that has come back, nor its next deletion.
	j.command("confirm-deletes").WantExit(0)
	j.source.Write(rig.Files{"d/a": "1"})
	j.once().WantExit(0)
	j.source.Remove("d")
	j.once().WantExit(3)
	j.bucket.WantFiles(daemonPrefix, rig.Files{"d/a": "1"})
}

func TestMirrorDeletesNothingWhenTheStateIsLost(t *testing.T) {
	t.Parallel()
	j := newMirrorJob(t, rig.Files{"stays": "0", "goes": "1"})
	j.once().WantExit(0)
	j.source.Remove("goes")
	j.agent.State += "-new"
	j.once().WantExit(0).WantCounts(rig.Counts{Skip: 1})
	j.wantNoDeletes()
}
