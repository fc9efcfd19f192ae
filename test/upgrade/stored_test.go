//go:build upgrade

package upgrade

import (
	"os"
	"testing"

	"sync-agent/test/rig"
)

// destination is where a test's job stores its tree.
type destination struct {
	target   rig.Target
	location string
	wantTree func(*rig.Tree)
}

func newBucketDestination(t *testing.T) destination {
	bucket := rig.NewBucket(t)
	return destination{target: bucket, location: bucket.URL("p"), wantTree: func(want *rig.Tree) { wantRestore(t, bucket, want) }}
}

func newDirectoryDestination(t *testing.T) destination {
	dir := rig.Dir(t)
	return destination{location: dir, wantTree: func(want *rig.Tree) { rig.WantRestored(t, want.Root, dir) }}
}

func updatesAndDeletesWhatWasStored(t *testing.T, released string) {
	destinations := map[string]func(*testing.T) destination{"bucket": newBucketDestination, "directory": newDirectoryDestination}
	changes := map[string]struct {
		apply func(*testing.T, *rig.Tree)
		want  rig.Counts
	}{
		"no change": {func(*testing.T, *rig.Tree) {}, rig.Counts{Skip: treeFiles}},
		"edits":     {editAll, rig.Counts{Skip: 1, OK: treeFiles - 1}},
		"deletions": {func(_ *testing.T, tree *rig.Tree) { tree.Remove("all") }, rig.Counts{Skip: 1, Deleted: treeFiles - 1}},
	}
	for kind, newDestination := range destinations {
		for name, change := range changes {
			t.Run(name+" in a "+kind, func(t *testing.T) {
				t.Parallel()
				source := newTree(t)
				to := newDestination(t)
				j := newJob(t, released, to.target, source.Root, to.location)
				j.sync(rig.Counts{OK: treeFiles})

				j.upgrade()
				change.apply(t, source)
				j.sync(change.want)
				j.verify()
				to.wantTree(source)
			})
		}
	}
}

// Only the token in an object's metadata then tells whose it is, so the job's ID must be what it was.
func knowsItsObjectsWithoutTheirState(t *testing.T, released string) {
	source := newTree(t)
	bucket := rig.NewBucket(t)
	j := newJob(t, released, bucket, source.Root, bucket.URL("p"))
	j.sync(rig.Counts{OK: treeFiles})

	j.upgrade()
	rig.Must(t, os.RemoveAll(j.agent.State))
	editAll(t, source)
	j.sync(rig.Counts{Skip: 1, OK: treeFiles - 1})
	j.verify()
	wantRestore(t, bucket, source)
}

// The released state does not say which objects were adopted from another job.
func replacesNoObjectOfAnotherJob(t *testing.T, released string) {
	bucket := rig.NewBucket(t)
	var j *job
	var source *rig.Tree
	for _, counts := range []rig.Counts{{OK: 1}, {Skip: 1}} {
		source = rig.NewTree(t, rig.Files{"f": "both have this"})
		source.SetModTime("f", rig.LongAgo)
		j = newJob(t, released, bucket, source.Root, bucket.URL("p"))
		j.sync(counts)
	}

	j.upgrade()
	source.Write(rig.Files{"f": "an edit"})
	j.agent.Sync(j.ends...).WantExit(3).WantFailure("f", "from the job with the ID")
	bucket.WantFiles("p", rig.Files{"f": "both have this"})
}
