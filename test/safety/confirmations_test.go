package safety

import (
	"testing"

	"sync-agent/test/rig"
)

// manyFiles is the smallest number of deletions that is held.
const manyFiles = 101

// newJobWithFolders has manyFiles in each folder, and one file besides.
func newJobWithFolders(t *testing.T, folders ...string) *rig.Job {
	t.Helper()
	j := rig.NewJobOn(t, rig.NewFakeBucket(t), rig.Files{"stays": "0"})
	for _, folder := range folders {
		j.Source.Write(rig.EmptyFiles(folder, manyFiles))
	}
	return j
}

func wantManyConfirmed(j *rig.Job) {
	const want = manyFiles
	j.T.Helper()
	lines := rig.Lines[struct{ Count int }](j.Agent.Run("confirm-deletes", "--json").WantExit(0), "confirm-deletes")
	if len(lines) != 1 || lines[0].Count != want {
		j.T.Errorf("confirm-deletes reports %+v, want a count of %d", lines, want)
	}
}

func TestAConfirmationUnderKeepAllowsNoDeletion(t *testing.T) {
	t.Parallel()
	for name, removeAndConfirm := range map[string]func(*rig.Job){
		"with no agent running": func(j *rig.Job) {
			j.Source.Remove("many")
			j.Sync().WantExit(3).WantCounts(rig.Counts{Skip: 1})
			wantManyConfirmed(j)
		},
		"to the daemon": func(j *rig.Job) {
			startDaemon(j)
			j.Source.Remove("many")
			catchUp(j).WantExit(3)
			wantManyConfirmed(j)
			j.Daemon.Stop().WantExit(0)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newJobWithFolders(t, "many")
			stored := j.Source.Files()
			j.Sync().WantExit(0)
			removeAndConfirm(j)

			result := j.Sync(mirror)
			wantDeletions(t, result, 0, manyFiles)
			result.WantExit(3)
			j.Bucket.WantFiles(rig.Prefix, stored)

			wantManyConfirmed(j)
			j.WantSync(rig.Counts{Skip: 1, Deleted: manyFiles}, mirror)
		})
	}
}

func TestAConfirmationCoversOnlyThePathsThatWaited(t *testing.T) {
	t.Parallel()
	j := newJobWithFolders(t, "shown", "unseen")
	j.Sync(mirror).WantExit(0)
	j.Source.Remove("shown")
	want := j.Source.Files()
	wantDeletions(t, j.Sync(mirror).WantExit(3), 0, manyFiles)

	j.Source.Remove("unseen") // before the confirmation, but no run has told of it
	wantManyConfirmed(j)
	wantDeletions(t, j.Sync(mirror).WantExit(3), manyFiles, manyFiles)
	j.Bucket.WantFiles(rig.Prefix, want)
}
