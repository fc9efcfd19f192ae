package mirror

import (
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestMirrorIsOffByDefault(t *testing.T) {
	t.Parallel()
	files := rig.Files{"stays": "0", "a": "1", "d/b": "2"}
	j := rig.NewDaemonJob(t, files, "deleteDelay=0").Start()
	j.Source.Remove("a")
	j.Source.Remove("d")
	j.AwaitOrphans(2)
	j.Run("confirm-deletes")
	j.Run("status", "--wait").WantExit(0)
	j.Daemon.Stop()
	j.Sync().WantExit(0).WantCounts(rig.Counts{Skip: 1})
	j.WantNoDeletes()
	j.Bucket.WantFiles(rig.Prefix, files)
}

func TestMirrorDeletesOnlyWhatTheJobRecorded(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"once", "daemon"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			j := rig.NewMirrorJob(t, rig.Files{
				"stays": "0", "a": "1", "d/x/b": "2", "l.rclonelink": "a", "hollow/": "", "replaced": "3",
			})
			j.Bucket.Put(rig.Key("d/foreign"), "theirs")
			j.Bucket.Put("p-other/a", "theirs")
			j.Sync().WantExit(0)
			if mode == "daemon" {
				j.Start()
			}
			j.Bucket.Put(rig.Key("replaced"), "theirs now")
			for _, name := range []string{"a", "d", "l", "hollow", "replaced"} {
				j.Source.Remove(name)
			}
			if mode == "daemon" {
				j.Run("status", "--wait").WantExit(0)
			} else {
				j.Sync("--dry-run").WantExit(0).WantCounts(rig.Counts{Skip: 1, Deleted: 3})
				j.WantNoDeletes()
				j.Sync().WantExit(0).WantCounts(rig.Counts{Skip: 1, Deleted: 3})
			}
			j.Bucket.WantFiles(rig.Prefix, rig.Files{"stays": "0", "d/foreign": "theirs", "replaced": "theirs now"})
			j.Bucket.WantFiles("p-other", rig.Files{"a": "theirs"})
			if markers := j.Bucket.Keys(rig.Key("hollow/")); len(markers) > 0 {
				t.Errorf("markers are left: %v", markers)
			}
		})
	}
}

func TestMirrorFollowsEvents(t *testing.T) {
	t.Parallel()
	j := rig.NewMirrorJob(t, rig.Files{"stays": "0", "a": "1", "d/x/b": "2", "e/x/c": "3"}).Start()
	j.Source.Remove("a")
	j.Source.Remove("d")
	j.Source.Rename("e", "f")
	j.AwaitMirrored()
	j.AwaitIdle()
	j.WantLogged(3, `"msg":"deleted"`)
}

func TestMirrorWaitsOutTheDelay(t *testing.T) {
	t.Parallel()
	files := rig.Files{"stays": "0", "returns": "1", "goes": "2"}
	j := rig.NewMirrorJob(t, files, "deleteDelay=1h").Start()
	j.Source.Remove("returns")
	j.Source.Remove("goes")
	j.AwaitOrphans(2)
	j.Daemon.Kill()
	j.Start()
	j.Deliver(rig.Files{"returns": "3"})
	j.AwaitOrphans(1)
	j.WantNoDeletes()

	j.Run("confirm-deletes").WantExit(0).WantStdout("1 file")
	j.AwaitMirrored()
}

func TestMirrorRetriesARefusedDeletion(t *testing.T) {
	t.Parallel()
	j := rig.NewMirrorJob(t, rig.Files{"stays": "0", "goes": "1"})
	j.Sync().WantExit(0)
	j.Proxy.On(s3op.DeleteObject).Times(2).Do(rig.Fail(403, "AccessDenied"))
	j.Source.Remove("goes")
	j.Sync().WantExit(3)
	j.Launch()
	j.AwaitMirrored()
}

func TestMirrorGuardAddsUpADaysDeletions(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJobOn(t, rig.NewFakeBucket(t), rig.EmptyFiles("many", 100), "deletes=mirror")
	j.Source.Write(rig.Files{"stays": "0", "a": "1", "b": "2"})
	j.Sync().WantExit(0)

	j.Source.Remove("many")
	j.Sync().WantExit(0).WantCounts(rig.Counts{Skip: 3, Deleted: 100})
	j.Source.Remove("a")
	j.Sync().WantExit(3).WantCounts(rig.Counts{Skip: 2}).WantStderr("confirm-deletes")
	j.Sync("-D", "maxDeletes=101").WantExit(0).WantCounts(rig.Counts{Skip: 2, Deleted: 1})

	j.Source.Remove("b")
	j.Sync().WantExit(3)
	j.Run("confirm-deletes").WantExit(0).WantStdout("1 file")
	j.Sync().WantExit(0).WantCounts(rig.Counts{Skip: 1, Deleted: 1})
	j.WantMirrored()
}

func TestMirrorGuardHoldsAMassDeletionUntilItIsConfirmed(t *testing.T) {
	t.Parallel()
	j := rig.NewDaemonJobOn(t, rig.NewFakeBucket(t), rig.EmptyFiles("many", 101), "deletes=mirror", "deleteDelay=0")
	j.Source.Write(rig.Files{"stays": "0"})
	j.Start()
	j.Source.Rename("many", "../"+j.Bucket.Name) // all in one instant
	j.AwaitStatus("all are held", func(s rig.Status) bool { return s.State == "blocked" && s.Run.Counts.DeletesHeld == 101 })
	j.Deliver(rig.Files{"new": "uploads go on"})
	j.WantLogged(1, "confirm-deletes")

	j.Daemon.Kill()
	j.Launch()
	j.Daemon.AwaitOutput("confirm-deletes")
	j.Run("status", "--wait").WantExit(3).WantStdout("101 deletions are held")
	j.WantNoDeletes()
	j.Run("confirm-deletes").WantExit(0).WantStdout("101 files")
	j.Run("status", "--wait").WantExit(0)
	j.WantMirrored()
}

func TestMirrorGuardNeverEmptiesTheDestinationUnasked(t *testing.T) {
	t.Parallel()
	j := rig.NewMirrorJob(t, rig.Files{"d/a": "1", "d/b": "2"}, "maxDeletes=100%")
	j.Sync().WantExit(0)
	j.Source.Remove("d")
	j.Sync().WantExit(3).WantStderr("confirm-deletes")

	// A confirmation covers neither a file that has come back, nor its next deletion.
	j.Run("confirm-deletes").WantExit(0)
	j.Source.Write(rig.Files{"d/a": "1"})
	j.Sync().WantExit(0)
	j.Source.Remove("d")
	j.Sync().WantExit(3)
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"d/a": "1"})
}

func TestMirrorDeletesNothingWhenTheStateIsLost(t *testing.T) {
	t.Parallel()
	j := rig.NewMirrorJob(t, rig.Files{"stays": "0", "goes": "1"})
	j.Sync().WantExit(0)
	j.Source.Remove("goes")
	j.Agent.State += "-new"
	j.Sync().WantExit(3).WantCounts(rig.Counts{Skip: 1}).WantStderr("confirm-deletes")
	j.WantNoDeletes()
}
