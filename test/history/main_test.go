// Package history tests agent history, and what agent check says of the past.
package history

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func newJob(t *testing.T, files rig.Files, flags ...string) *rig.Job {
	t.Helper()
	return rig.NewJobOn(t, rig.NewVersionedBucket(t), files, flags...)
}

// ask runs on a new machine, which has only the bucket.
func ask(j *rig.Job, name string, flags ...string) rig.Result {
	j.T.Helper()
	return rig.NewAgent(j.T, j.Proxy).Run(append([]string{"history", j.Bucket.URL(rig.Key(name))}, flags...)...)
}

type version struct {
	Job, Path, Change, Other, Moment, Object, Cause string
	Size                                            int
}

// wantVersions takes each as its path, change and other name.
func wantVersions(j *rig.Job, name string, want ...string) []version {
	j.T.Helper()
	versions := rig.Lines[version](ask(j, name, "--json").WantExit(0), "version")
	var got []string
	for _, v := range versions {
		got = append(got, strings.TrimSpace(fmt.Sprint(v.Path, " ", v.Change, " ", v.Other)))
	}
	if !slices.Equal(got, want) {
		j.T.Fatalf("the versions of %s are %q, want %q", name, got, want)
	}
	return versions
}

type activity struct{ Added, Changed, Deleted, Bytes int }

type period struct {
	activity
	Period, Moment string
	MassChange     bool `json:"mass_change"`
}

// sum is of all periods, since an hour may end during a test.
func sum(run rig.Result) (total activity) {
	for _, p := range rig.Lines[period](run.WantExit(0), "period") {
		total = activity{total.Added + p.Added, total.Changed + p.Changed, total.Deleted + p.Deleted, total.Bytes + p.Bytes}
	}
	return total
}

func inBothModes(t *testing.T, test func(t *testing.T, deletes string)) {
	t.Parallel()
	for _, deletes := range []string{"keep", "mirror"} {
		t.Run(deletes, func(t *testing.T) {
			t.Parallel()
			test(t, "--set=deletes="+deletes)
		})
	}
}

// syncAfter makes a moment of each change.
func syncAfter(j *rig.Job, changes ...func()) {
	j.T.Helper()
	for _, change := range changes {
		change()
		j.Sync().WantExit(0)
	}
}

func write(j *rig.Job, name, content string) func() {
	return func() { j.Source.Write(rig.Files{name: content}) }
}

func rename(j *rig.Job, from, to string) func() { return func() { j.Source.Rename(from, to) } }

func remove(j *rig.Job, name string) func() { return func() { j.Source.Remove(name) } }
