package pastview

import (
	"fmt"
	"testing"

	"sync-agent/test/rig"
)

func TestATimeThatWasThinnedAwayShowsTheKeptMomentBeforeIt(t *testing.T) {
	t.Parallel()
	files := rig.Files{"plan": "first"}
	for i := range 101 {
		files[fmt.Sprint("docs/", i)] = "bytes"
	}
	j := newJob(t, files)
	kept := storeNamedMoment(j)
	change(j, `rm -r docs; echo second >plan`)
	j.Sync().WantExit(3) // a mass change, so the moment before it stays
	j.Run("confirm-deletes").WantExit(0)
	change(j, `echo third >plan`)
	thinned := storeNamedMoment(j)
	change(j, `echo fourth >plan`)
	latest := storeNamedMoment(j)
	j.Prune("last=1").WantExit(0)

	j.Restore("", "--at", thinned.At()).WantExact(kept.Tree.Root)
	j.WantMountable(rig.Moment{Time: thinned.Time, Tree: kept.Tree})
	view := mountBucket(j)
	rig.WantShown(t, kept.Tree.Root, view.Path(folderOf(thinned)))
	rig.WantShown(t, latest.Tree.Root, view.Path(folderOf(latest)))
}

func TestATimeBeforeAllKeptMomentsIsNotShown(t *testing.T) {
	t.Parallel()
	j := newJob(t, rig.Files{"plan": "first", "stays": "1"})
	thinned := storeNamedMoment(j)
	change(j, `echo second >plan`)
	j.StoreMoment()
	j.Prune("last=1").WantExit(0)

	wantAbsent(t, mountBucket(j).Path(folderOf(thinned)))
	j.Agent.Run("mount", "--at", thinned.At(), j.Bucket.URL(rig.Prefix), rig.MountPoint(t)).WantExit(1).WantStderr("have been pruned")
}
