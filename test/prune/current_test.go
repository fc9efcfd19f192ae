package prune

import (
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// onBothKinds runs a test on a bucket with versions, and on one without.
func onBothKinds(t *testing.T, test func(*testing.T, *rig.Bucket)) {
	t.Parallel()
	for name, newBucket := range map[string]func(testing.TB) *rig.Bucket{"versioned": rig.NewVersionedBucket, "unversioned": rig.NewBucket} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newBucket(t))
		})
	}
}

// takeOut moves a file out of the source, and returns what puts that very file back.
func takeOut(j *rig.Job, name string) (putBack func()) {
	j.T.Helper()
	away := rig.NewTree(j.T, nil).Path("away")
	rig.Exec(j.T, "mv", j.Source.Path(name), away)
	return func() { rig.Exec(j.T, "mv", away, j.Source.Path(name)) }
}

func TestDeletedFilesGoOnlyWhenAskedAndNotNeeded(t *testing.T) {
	onBothKinds(t, func(t *testing.T, bucket *rig.Bucket) {
		j := rig.NewJobOn(t, bucket, rig.Files{"stays": "1"})
		withIt := storeCompactingEdits(j)[3]
		putBack := takeOut(j, "f")
		j.StoreMoment()

		j.Prune("last=2", "--deleted").WantExit(0)
		wantMoments(j, withIt)
		rig.WantEqual(t, "the segments", len(segments(j)), 2)
		j.Prune("last=1").WantExit(0)
		rig.WantEqual(t, "the deleted file", j.Bucket.Get(rig.Key("f")), "the last edit")

		freed := summaryOf(t, j.Prune("last=1", "--deleted").WantExit(0))
		rig.WantEqual(t, "the deleted files that go", freed.Counts["deleted"], 1)
		rig.WantEqual(t, "the bytes freed", freed.Bytes, len("the last edit"))
		rig.WantEqual(t, "what is left of it", len(j.Bucket.Versions(rig.Key("f"))), 0)
		j.Restore("", "--deleted").WantExact(j.Source.Root)

		putBack()
		j.WantSync(rig.Counts{OK: 1, Skip: 9})
		j.WantRestorable()
	})
}

func TestAFileThatComesBackIsStoredUnderAnyOverwrite(t *testing.T) {
	t.Parallel()
	files := rig.RandomFiles(1, 40, 10) // so that a spot check seldom meets the one that is gone
	files["f"] = "bytes"
	j := newJob(t, files, "--set=overwrite=newer")
	j.StoreMoment()
	putBack := takeOut(j, "f")
	j.StoreMoment()
	j.Prune("last=1", "--deleted").WantExit(0)
	wantVersions(j, "f", 0)
	putBack()
	j.StoreMoment()
	j.WantRestorable()
}

func TestAFileThatIsBackBeforeItsCatalogSaysSoStays(t *testing.T) {
	onBothKinds(t, func(t *testing.T, bucket *rig.Bucket) {
		j := rig.NewJobOn(t, bucket, rig.Files{"stays": "1", "f": "bytes"})
		j.StoreMoment()
		putBack := takeOut(j, "f")
		j.StoreMoment()

		// The agent stores it after the survey, and is killed before it writes its catalog.
		surveyed := j.Proxy.On(s3op.PutCatalog).Times(1).Hold()
		prune := startPrune(j, "last=1", "--deleted")
		surveyed.Await(1)
		putBack()
		publishing := j.Proxy.On(s3op.PutCatalog).Hold()
		j.StartSync().KillAt(publishing, 1)
		surveyed.Release()
		rig.WantEqual(t, "the objects that are spared", summaryOf(t, prune.Wait().WantExit(0)).Spared, 1)

		j.Prune("last=1", "--deleted").WantExit(0)
		rig.WantEqual(t, "the file", j.Bucket.Get(rig.Key("f")), "bytes")
		j.StoreMoment()
		j.WantRestorable()
	})
}

func TestAnArchiveKeepsItsDeletedAndExcludedFiles(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"scan": "1", "a.log": "2"}, "--set=deletes=archive")
	j.StoreMoment()
	j.Source.Remove("scan")
	j.StoreMoment("--exclude=*.log")
	j.Prune("last=1", "--deleted", "--excluded").WantExit(0)
	j.Restore("").WantFiles(0, rig.Files{"scan": "1", "a.log": "2"})
}

func TestExcludedFilesGoOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	const exclude = "--exclude=*.log"
	kept := rig.RandomFiles(1, 40, 10) // so that a spot check seldom meets the one that is gone
	excluding := func(t *testing.T) (*rig.Job, rig.Moment) {
		t.Parallel()
		j := newJob(t, kept)
		j.Source.Write(rig.Files{"a.log": "secret"})
		j.StoreMoment()
		moment := j.StoreMoment(exclude)
		j.Prune("last=2", "--excluded").WantExit(0)
		j.Prune("last=1", "--deleted").WantExit(0)
		wantVersions(j, "a.log", 1)
		rig.WantEqual(t, "the files that go", summaryOf(t, j.Prune("last=1", "--excluded").WantExit(0)).Counts["excluded"], 1)
		wantVersions(j, "a.log", 0)
		return j, moment
	}
	t.Run("restores and audits do not miss them", func(t *testing.T) {
		j, moment := excluding(t)
		j.Restore("").WantFiles(0, kept)
		j.Restore("", "--at", moment.At()).WantFiles(0, kept)
		j.Flags = append(j.Flags, exclude)
		j.Sync("--set=auditInterval=1ms").WantExit(0).WantStderr("1 recorded objects are missing")
		wantSoundAudit(j)
	})
	t.Run("they are sent again when the rule goes", func(t *testing.T) {
		j, _ := excluding(t)
		j.WantSync(rig.Counts{OK: 1, Skip: len(kept)})
		j.WantRestorable()
	})
}
