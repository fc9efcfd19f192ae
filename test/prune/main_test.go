// Package prune tests the one command that destroys data for good.
package prune

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	mirror   = "--set=deletes=mirror"
	catalogs = rig.Prefix + ".sync-agent/catalog/"
)

func newJob(t *testing.T, files rig.Files, flags ...string) *rig.Job {
	t.Helper()
	return rig.NewJobOn(t, rig.NewVersionedBucket(t), files, flags...)
}

// storeEdits makes that many moments, each with other bytes in the file "f".
func storeEdits(j *rig.Job, count int) (moments []rig.Moment) {
	j.T.Helper()
	for i := range count {
		j.Source.Write(rig.Files{"f": fmt.Sprint("edit ", i)})
		moments = append(moments, j.StoreMoment())
	}
	return moments
}

// storeCompactingEdits leaves segments that no later head needs: its last moment has enough changes to take them in.
func storeCompactingEdits(j *rig.Job) []rig.Moment {
	j.T.Helper()
	moments := storeEdits(j, 3)
	j.Source.Write(rig.RandomFiles(1, 8, 10))
	j.Source.Write(rig.Files{"f": "the last edit"})
	return append(moments, j.StoreMoment())
}

func wantMoments(j *rig.Job, moments ...rig.Moment) {
	j.T.Helper()
	for _, moment := range moments {
		j.Restore("", "--at", moment.At()).WantExact(moment.Tree.Root)
	}
}

func wantVersions(j *rig.Job, name string, count int) {
	j.T.Helper()
	rig.WantEqual(j.T, "the number of versions of "+name, len(j.Bucket.Versions(rig.Key(name))), count)
}

// segments come newest first.
func segments(j *rig.Job) []string { return j.Bucket.Keys(catalogs + "job-") }

func wantUnchanged(j *rig.Job, before []string) {
	j.T.Helper()
	if after := j.Bucket.AllVersions(""); !slices.Equal(before, after) {
		j.T.Fatalf("the bucket had\n%s\nand has\n%s", strings.Join(before, "\n"), strings.Join(after, "\n"))
	}
}

func pruneThroughProxy(j *rig.Job, keep string, flags ...string) rig.Result {
	j.T.Helper()
	return rig.Prune(j.T, j.Proxy, j.Bucket.URL(rig.Prefix), keep, flags...)
}

func startPrune(j *rig.Job, keep string, flags ...string) *rig.Process {
	j.T.Helper()
	return rig.NewAgent(j.T, j.Proxy).Start(append([]string{"prune", "--json", "--yes", "--keep", keep, j.Bucket.URL(rig.Prefix)}, flags...)...)
}

type totals struct {
	Counts                          map[string]int
	Bytes, Refused, Spared, Unknown int
}

func summaryOf(t *testing.T, result rig.Result) totals { return only(t, result, "prune_summary") }
func planOf(t *testing.T, result rig.Result) totals    { return only(t, result, "prune_plan") }

func only(t *testing.T, result rig.Result, lineType string) totals {
	t.Helper()
	lines := rig.Lines[totals](result, lineType)
	rig.WantEqual(t, "the number of lines of "+lineType, len(lines), 1)
	return lines[0]
}
