package safety

import (
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// Editors and file managers for S3 save new bytes with the old metadata, the job's token included.

const (
	ourVersion   = "version of ours"
	theirVersion = "edit of theirs." // of the same size
)

func replaceWhole(j *rig.Job) {
	j.T.Helper()
	j.Bucket.PutWithMetadata("p/f", theirVersion, j.Bucket.Head("p/f").Metadata)
}

func replaceInParts(j *rig.Job) {
	j.T.Helper()
	j.Bucket.PutInParts("p/f", theirVersion, len(theirVersion), j.Bucket.Head("p/f").Metadata)
}

// forEachReplacement gives the test a mirror that has stored "f", and a way to replace its object.
func forEachReplacement(t *testing.T, test func(t *testing.T, j *rig.Job, replace func(*rig.Job))) {
	for upload, flag := range uploadFlags {
		for replacement, replace := range map[string]func(*rig.Job){"whole": replaceWhole, "in parts": replaceInParts} {
			t.Run("stored "+upload+", replaced "+replacement, func(t *testing.T) {
				t.Parallel()
				j := rig.NewJob(t, rig.Files{"f": ourVersion, "stays": "0"}, mirror, flag)
				j.WantSync(rig.Counts{OK: 2})
				test(t, j, replace)
			})
		}
	}
}

func wantTheirVersion(j *rig.Job) {
	j.T.Helper()
	if body, _ := j.Bucket.Lookup("p/f"); body != theirVersion {
		j.T.Fatalf("the object holds %q, want %q", body, theirVersion)
	}
}

func TestAnAuditFindsAConflictWithAReplacedObject(t *testing.T) {
	t.Parallel()
	forEachReplacement(t, func(t *testing.T, j *rig.Job, replace func(*rig.Job)) {
		replace(j)
		result := j.Sync(audit)
		wantTheirVersion(j)
		wantConflict(t, result, "f")

		// The conflict has not made the object the job's own.
		wantConflict(t, j.Sync(), "f")
		j.Source.Remove("f")
		wantDeletions(t, j.Sync(), 0, 0)
		wantTheirVersion(j)
	})
}

func TestAnEditFindsAConflictWithAReplacedObject(t *testing.T) {
	t.Parallel()
	forEachReplacement(t, func(t *testing.T, j *rig.Job, replace func(*rig.Job)) {
		j.Source.Write(rig.Files{"f": "our next version"})
		// The object is replaced after the run's spot check, so that only the write can find out.
		write := j.Proxy.On(s3op.PutObject, s3op.CompleteMultipartUpload).Key("p/f").Hold()
		process := j.StartSync()
		write.Await(1)
		replace(j)
		write.Release()
		result := process.Wait()
		wantTheirVersion(j)
		wantConflict(t, result, "f")

		// Nor does the write that was refused let the next run take the object for its own.
		wantConflict(t, j.Sync(), "f")
		j.WantSync(rig.Counts{OK: 1, Skip: 1}, sourceWins)
		j.WantMirrored()
	})
}

func TestMirrorLeavesAReplacedObject(t *testing.T) {
	t.Parallel()
	forEachReplacement(t, func(t *testing.T, j *rig.Job, replace func(*rig.Job)) {
		replace(j)
		j.Source.Remove("f")
		result := j.Sync()
		wantTheirVersion(j)
		wantDeletions(t, result, 0, 0)
	})
}

func TestAChangeOfTypeLeavesAReplacedObject(t *testing.T) {
	t.Parallel()
	forEachReplacement(t, func(_ *testing.T, j *rig.Job, replace func(*rig.Job)) {
		replace(j)
		j.Source.Write(rig.Files{"f.rclonelink": "stays"})
		j.Sync()
		wantTheirVersion(j)
	})
}

// The MD5 in the metadata, which is no longer the ETag, is all that tells.
func TestAReplacedObjectIsAConflictWithoutTheState(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": ourVersion})
	j.WantSync(rig.Counts{OK: 1})
	replaceWhole(j)
	j.LoseState()
	result := j.Sync()
	wantTheirVersion(j)
	wantConflict(t, result, "f")
}

func TestAConflictOutlastsTheRecord(t *testing.T) {
	t.Parallel()
	forEachReplacement(t, func(t *testing.T, j *rig.Job, replace func(*rig.Job)) {
		replace(j)
		j.Source.Remove("f")
		j.Sync().WantExit(0)
		j.Source.Write(rig.Files{"f": ourVersion})
		wantConflict(t, j.Sync(), "f")
		rig.WantEqual(t, "the object", j.Bucket.Get("p/f"), theirVersion)
	})
}

func TestAConflictOutlastsATouchAndEndsWithTheObject(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": ourVersion}, audit)
	j.Source.SetModTime("f", rig.LongAgo)
	j.WantSync(rig.Counts{OK: 1})
	j.Bucket.Put("p/f", theirVersion)
	wantConflict(t, j.Sync(), "f")

	j.Source.SetModTime("f", time.Now().Add(time.Minute))
	wantConflict(t, j.Sync(), "f")
	rig.WantEqual(t, "the object", j.Bucket.Get("p/f"), theirVersion)

	j.Bucket.Delete("p/f")
	j.WantSync(rig.Counts{OK: 1})
}

func TestWithoutAStateAnEditOfAMultipartObjectIsAConflict(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": ourVersion}, uploadFlags["in parts"])
	j.WantSync(rig.Counts{OK: 1})
	replaceWhole(j)
	j.LoseState()
	wantConflict(t, j.Sync(), "f")
	rig.WantEqual(t, "the object", j.Bucket.Get("p/f"), theirVersion)
}
