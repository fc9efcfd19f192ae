package rig

import (
	"slices"
	"strings"
	"testing"
)

// WantMountable requires that agent mount --at, on a new machine, shows the moment's tree.
func WantMountable(t testing.TB, target Target, location string, moment Moment) {
	t.Helper()
	view := NewAgent(t, target).Mount(location, "--at", moment.At())
	WantShown(t, moment.Tree.Root, view.Root)
	view.Process.Stop().WantExit(0)
}

// WantMountable goes past the proxy and its faults.
func (j *Job) WantMountable(moment Moment) {
	j.T.Helper()
	WantMountable(j.T, j.Bucket, j.Bucket.URL(Prefix), moment)
}

// WantShown is WantSameTree for a folder of a view, which states its link counts and inode numbers and so could get them wrong.
func WantShown(t testing.TB, original, shown string) {
	t.Helper()
	WantSameTree(t, original, shown)
	WantSameTree(t, shown, original) // rsync lets files be linked that are separate in its source
	WantEqual(t, "the files with several names", linkCounts(t, shown), linkCounts(t, original))
}

func linkCounts(t testing.TB, dir string) string {
	t.Helper()
	lines := strings.Split(Exec(t, "find", dir, "!", "-type", "d", "!", "-links", "1", "-printf", `%n %P\n`), "\n")
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}
