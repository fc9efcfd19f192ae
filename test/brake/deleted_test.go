package brake

import (
	"testing"

	"sync-agent/test/rig"
)

func TestAMassDeletionUnderKeepIsNoticed(t *testing.T) {
	t.Parallel()
	for what, change := range map[string]func(tree *rig.Tree, name string){
		"deleted": (*rig.Tree).Remove,
		"renamed and encrypted": func(tree *rig.Tree, name string) {
			tree.Rename(name, name+".locked")
			tree.Write(rig.Files{name + ".locked": "evil " + name})
		},
	} {
		t.Run(what, func(t *testing.T) {
			t.Parallel()
			j := newShare(t, rig.NewBucket(t))
			good := j.Source.Snapshot()
			for i := range many {
				change(j.Source, name(i))
			}
			j.Sync().WantExit(3).WantStderr("110 files left the source", "last good moment")
			wantWayBack(j, good)
			rig.WantEqual(t, "the listed files", listedByDryRun(j, "confirm-deletes"), many)
			j.Run("confirm-overwrites").WantExit(0)
			j.Sync().WantExit(3)

			j.Run("confirm-deletes").WantExit(0).WantStdout("110 files", "restores keep asking")
			j.Sync().WantExit(0)
			j.WantRestorable()
		})
	}
}

func TestPuttingDeletedFilesBackEndsTheAlarm(t *testing.T) {
	t.Parallel()
	j := newShare(t, rig.NewBucket(t))
	j.Source.Remove("docs")
	j.Sync().WantExit(3)
	writeOld(j.Source, numbered("good", 0, shareSize))
	j.Sync().WantExit(0)
	j.WantRestorable()
}
