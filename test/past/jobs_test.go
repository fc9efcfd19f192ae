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
