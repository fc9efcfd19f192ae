package brake

import (
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestAnUnversionedBucketLosesNoGoodCopy(t *testing.T) {
	t.Parallel()
	j := newShare(t, rig.NewBucket(t))
	want := j.Source.Files()
	j.Source.Write(numbered("evil", 0, few/2))
	writeOld(j.Source, numbered("evil", few/2, many)) // only their ctimes tell
	j.Source.Write(rig.Files{"new": "1"})
	want["new"] = "1"
	j.Sync("--dry-run").WantExit(3)
	rig.WantEqual(t, "the files that a dry run has held", statusOf(j).Held, 0)

	wantHeld(j, many).WantStderr("maxOverwrites", "confirm-overwrites").WantCounts(rig.Counts{OK: 1, Skip: shareSize - many, Fail: many})
	j.Run("status").WantStdout("held ", "110 files")
	j.Agent.Run("explain", j.Source.Path(name(0))).WantStdout("confirm-overwrites")
	j.Restore("").WantFiles(0, want)

	j.Proxy.ClearLog()
	wantHeld(j, many)
	j.WantRequests(0, s3op.PutObject, s3op.GetBucketVersioning)
}

func TestAConfirmationCoversOnlyWhatWasHeld(t *testing.T) {
	t.Parallel()
	j, _ := newHeldShare(t)
	rig.WantEqual(t, "the listed files", listedByDryRun(j, "confirm-overwrites"), many)
	j.Run("confirm-deletes").WantExit(0)
	wantHeld(j, many)

	j.Run("confirm-overwrites").WantExit(0).WantStdout("110 files", "next run")
	// A hundred of the confirmed files change again, and ten others with them.
	j.Source.Write(numbered("later", shareSize-many, shareSize))
	wantHeld(j, many)
	rig.WantEqual(t, "the replaced objects", damagedObjects(j), shareSize-many)

	j.Run("confirm-overwrites").WantExit(0)
	uploads := j.Proxy.On(s3op.PutObject).After(20).Hold()
	j.StartSync().KillAt(uploads, 1)
	j.Sync().WantExit(0)
	j.WantRestorable()
}

func TestPuttingTheGoodBytesBackEndsAHold(t *testing.T) {
	t.Parallel()
	j, good := newHeldShare(t)
	writeOld(j.Source, numbered("good", 1, many))
	wantHeld(j, 1) // though one file alone is within any cap

	j.Source.Write(numbered("good", 0, 1)) // with a new time
	j.Sync().WantExit(0)
	rig.WantEqual(t, "the alarms", len(statusOf(j).Alarms), 0)
	j.WantRestorable().WantFiles(0, good.Files())
}

func TestAnExactRestoreEndsAHold(t *testing.T) {
	t.Parallel()
	j, good := newHeldShare(t)
	j.Launch()
	awaitBlocked(j)
	j.Agent.Run("restore", "--exact", "--yes", j.Bucket.URL(rig.Prefix), j.Source.Root).WantExit(0)
	j.AwaitIdle()
	j.Run("status", "--wait").WantExit(0)
	j.Restore("").WantExact(good.Root)
}

func TestTheDaysRunsCountTogether(t *testing.T) {
	t.Parallel()
	j := newShare(t, rig.NewBucket(t))
	j.Source.Write(numbered("evil", 0, few))
	j.WantSync(rig.Counts{OK: few, Skip: shareSize - few})
	j.Source.Write(numbered("evil", few, few+1))
	wantHeld(j, 1).WantStderr("100 had been replaced")
}

func TestADirectoryKeepsNoVersions(t *testing.T) {
	t.Parallel()
	source, target := rig.NewTree(t, nil), rig.NewTree(t, nil)
	good := numbered("good", 0, many)
	writeOld(source, good)
	agent := rig.NewAgent(t, nil)
	agent.Sync(source.Root, target.Root).WantExit(0)
	source.Write(numbered("evil", 0, many))
	agent.Sync(source.Root, target.Root).WantExit(3).WantCounts(rig.Counts{Fail: many})
	target.WantFiles(good)
}

func TestAJobThatHasLostItsStateStillHolds(t *testing.T) {
	t.Parallel()
	j, _ := newHeldShare(t)
	j.LoseState()
	wantHeld(j, many)
	rig.WantEqual(t, "the replaced objects", damagedObjects(j), 0)
}

func TestExplicitWishesAreNotHeld(t *testing.T) {
	t.Parallel()
	for wish, run := range map[string]func(*rig.Job) rig.Result{
		"off":    func(j *rig.Job) rig.Result { return j.Sync("-D", "maxOverwrites=off") },
		"always": func(j *rig.Job) rig.Result { return j.Sync("-D", "overwrite=always") },
		"repair": func(j *rig.Job) rig.Result { return j.Run("verify", "--deep", "--repair") },
	} {
		t.Run(wish, func(t *testing.T) {
			t.Parallel()
			j, _ := newHeldShare(t)
			run(j).WantExit(0)
			rig.WantEqual(t, "the held files", statusOf(j).Held, 0)
			rig.WantEqual(t, "the replaced objects", damagedObjects(j), many)
		})
	}
}

func TestEverydayWorkIsNoMassChange(t *testing.T) {
	t.Parallel()
	j := newShare(t, rig.NewBucket(t))
	each := func(change func(name string)) {
		for i := range shareSize {
			change(name(i))
		}
		j.Sync().WantExit(0)
	}
	each(func(name string) { j.Source.Chmod(name, 0o600) })
	each(func(name string) { j.Source.SetModTime(name, time.Now()) })
	each(func(name string) { j.Source.Write(rig.Files{name: "rebuilt"}) })
	j.WantRestorable()

	j.Source.Rename("docs", "papers")
	j.Sync().WantExit(0)
	rig.WantEqual(t, "the alarms", len(statusOf(j).Alarms), 0)
	j.WantRequests(0, s3op.GetBucketVersioning)
}

func TestACapThatIsNoneIsRefused(t *testing.T) {
	t.Parallel()
	rig.NewJob(t, nil).Sync("-D", "maxOverwrites=lots").WantExit(1).WantStdout("maxOverwrites", "or off")
}
