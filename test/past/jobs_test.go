package past

import (
	"os"
	"testing"
	"time"

	"sync-agent/test/rig"
)

func TestExactLeavesTheFolderOfAJobThatHadNotBegun(t *testing.T) {
	t.Parallel()
	j := rig.NewJobOn(t, rig.NewVersionedBucket(t), rig.Files{"early/f": "1", "late/old": "2"})
	syncFolder := func(name string) {
		j.Agent.Run("sync", "--once", j.Source.Path(name), j.Bucket.URL(rig.Key(name))).WantExit(0)
	}
	syncFolder("early")
	before := rig.Moment{Time: time.Now()}
	syncFolder("late")
	rig.Must(t, os.WriteFile(j.Source.Path("early/later"), []byte("3"), 0o644))
	syncFolder("early")

	putBack(j, before).WantExit(0)
	j.Source.WantFiles(rig.Files{"early/f": "1", "late/old": "2"})
}

func TestANewServerGoesOnFromAnEarlierMoment(t *testing.T) {
	t.Parallel()
	const id = "--set=jobId=server"
	j := rig.NewJobOn(t, rig.NewVersionedBucket(t), rig.Files{"encrypted": "good", "renamed": "also good"}, id)
	good := j.StoreMoment()
	rig.Exec(t, "sh", "-ec", `cd "$1"; echo noise >encrypted; echo noise >renamed.locked; rm renamed`, "sh", j.Source.Root)
	j.StoreMoment()

	share := j.Restore("", "--at", good.At()).WantExact(good.Tree.Root).Tree
	server := rig.NewAgent(t, j.Bucket)
	sync := []string{"sync", "--once", id, share.Root, j.Bucket.URL(rig.Prefix)}
	server.Run(sync...).WantExit(3).WantStdout("if you went back on purpose, agent confirm-overwrites")
	server.Run("confirm-deletes").WantExit(0)
	server.Run("confirm-overwrites").WantExit(0)
	server.Run(sync...).WantExit(0)
	j.Restore("").WantExact(good.Tree.Root)
}
