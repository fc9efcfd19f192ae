package brake

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

func TestAVersionedBucketTakesTheDamageAndTheWayBackIsNamed(t *testing.T) {
	t.Parallel()
	j := newShare(t, rig.NewVersionedBucket(t))
	j.Source.Write(rig.Files{"untouched/file": "1"})
	j.Sync().WantExit(0)
	good := j.Source.Snapshot()
	j.Source.Write(numbered("evil", 0, many))

	j.Sync().WantExit(3).WantCounts(rig.Counts{OK: many, Skip: shareSize - many + 1}).WantStderr("last good moment")
	j.WantRequests(1, s3op.GetBucketVersioning)
	moment := wantWayBack(j, good)
	j.Run("status").WantStdout("110 files", "--at "+moment)
	j.Restore("", "--deleted").Run.WantExit(3)
	j.Restore("untouched").WantFiles(0, rig.Files{"file": "1"})
	j.Restore("", "--at", "now").WantExact(j.Source.Root)

	j.Run("confirm-deletes").WantExit(0)
	j.LoseState()
	j.Sync().WantExit(3)
	rig.WantEqual(t, "the moment", statusOf(j).MassChange.Moment, moment)

	j.Run("confirm-overwrites").WantExit(0).WantStdout("110 files", "restores keep asking")
	j.Sync().WantExit(0)
	j.WantRestorable()
}

func TestTheLastGoodMomentIsFromBeforeTheFirstDamage(t *testing.T) {
	t.Parallel()
	j := newShare(t, rig.NewVersionedBucket(t), "deletes=archive")
	j.Source.Write(rig.Files{"recent": "good"})
	j.Sync().WantExit(0)
	good := j.Source.Snapshot()

	// Runs go by while it is under way. The first file is a recent one, which does not count.
	j.Source.Write(rig.Files{"recent": "evil"})
	j.Sync().WantExit(0)
	j.Source.Write(numbered("evil", 0, 5))
	j.Sync().WantExit(0)
	j.Source.Write(numbered("evil", 5, shareSize))
	j.Sync().WantExit(3)
	wantWayBack(j, good)
}

func TestSuspendedVersioningKeepsNothing(t *testing.T) {
	t.Parallel()
	j := newShare(t, rig.NewVersionedBucket(t))
	_, err := j.Bucket.Client.PutBucketVersioning(t.Context(), &s3.PutBucketVersioningInput{
		Bucket:                  &j.Bucket.Name,
		VersioningConfiguration: &types.VersioningConfiguration{Status: types.BucketVersioningStatusSuspended},
	})
	j.Must(err)
	j.Source.Write(numbered("evil", 0, many))
	wantHeld(j, many)
}

func TestCredentialsThatMayNotAskGoByTheVersionIDs(t *testing.T) {
	t.Parallel()
	damage := func(t *testing.T, bucket *rig.Bucket) (j *rig.Job, good *rig.Tree) {
		t.Parallel()
		j = newShare(t, bucket)
		good = j.Source.Snapshot()
		j.Proxy.On(s3op.GetBucketVersioning).Do(rig.Fail(403, "AccessDenied"))
		j.Source.Write(numbered("evil", 0, many))
		return j, good
	}
	t.Run("with", func(t *testing.T) {
		j, good := damage(t, rig.NewVersionedBucket(t))
		j.Sync().WantExit(3).WantCounts(rig.Counts{OK: many, Skip: shareSize - many})
		wantWayBack(j, good)
	})
	t.Run("without", func(t *testing.T) {
		j, _ := damage(t, rig.NewBucket(t))
		wantHeld(j, many)
	})
}
