package requests

import (
	"fmt"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// spotChecks are the looks with which each later run begins.
const spotChecks = 4

// newMirror has stored folders of a hundred files each under old/, and one more file.
func newMirror(t *testing.T, files int) *rig.Job {
	t.Helper()
	tree := rig.Files{"stays": small}
	for i := range files {
		tree[fmt.Sprintf("old/%d/%02d.txt", i/100, i%100)] = fmt.Sprint(i)
	}
	j := rig.NewJob(t, tree, "-D", "deletes=mirror", "-D", "maxDeletes=100%")
	j.WantSync(rig.Counts{OK: len(tree)})
	return j
}

func wantAtMost(j *rig.Job, most int, op s3op.Op) {
	j.T.Helper()
	if got := j.Proxy.Count(op); got > most {
		j.T.Errorf("%d requests of %s, want at most %d", got, op, most)
	}
}

func TestMirrorDeletesAFolderInBatches(t *testing.T) {
	t.Parallel()
	j := newMirror(t, 600)
	j.Source.Remove("old")
	j.WantSync(rig.Counts{Skip: 1, Deleted: 600})
	j.WantRequests(3, s3op.DeleteObjects)
	j.WantRequests(0, s3op.DeleteObject)
	j.WantRequests(spotChecks+1, s3op.HeadObject) // and the foldingProbe
	wantAtMost(j, 1+2*3, s3op.ListObjects)        // the probe; a batch that has had to wait is listed twice
	j.WantMirrored()
	j.WantRestorable()
}

func TestMirrorOfARenamedFolder(t *testing.T) {
	t.Parallel()
	const files = 100
	j := newMirror(t, files)
	j.Source.Rename("old", "new")
	j.WantSync(rig.Counts{OK: files, Skip: 1, Deleted: files})
	j.WantRequests(files, s3op.CopyObject)
	j.WantRequests(1, s3op.DeleteObjects)
	j.WantRequests(0, s3op.DeleteObject, s3op.PutObject)
	// One look is for the old object's headers. The other stands in for a condition on the copy.
	j.WantRequests(2*files+spotChecks+1, s3op.HeadObject)
	j.WantMirrored()
	j.WantRestorable()
}

func TestMirrorGivesUpListingForDeletionsThatLieFarApart(t *testing.T) {
	t.Parallel()
	j := newMirror(t, 200)
	for i := 0; i < 200; i += 10 {
		j.Source.Remove(fmt.Sprintf("old/%d/%02d.txt", i/100, i%100))
	}
	j.WantSync(rig.Counts{Skip: 181, Deleted: 20})
	j.WantRequests(1, s3op.DeleteObjects)
	wantAtMost(j, 1+2, s3op.ListObjects)
	j.WantMirrored()
}

func TestOnAmazonARenamedFileTakesOneLook(t *testing.T) {
	t.Parallel()
	const files = 20
	j := newMirror(t, files)
	j.Source.Rename("old", "new")
	j.WantSync(rig.Counts{OK: files, Skip: 1, Deleted: files}, "--provider", "aws")
	j.WantRequests(files, s3op.CopyObject)
	j.WantRequests(files+spotChecks, s3op.HeadObject)
	j.WantMirrored()
}
