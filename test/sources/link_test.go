package sources

import (
	"os"
	"testing"

	"sync-agent/test/rig"
)

// flip points the link current at a folder beside it, as ln -sfn does.
func flip(j *rig.Job, folder string) {
	j.T.Helper()
	j.Must(os.Symlink(folder, j.Source.Path("next")))
	j.Source.Rename("next", "current")
}

var (
	first  = rig.Files{"same": "0", "d/edited": "1", "dropped": "2"}
	second = rig.Files{"same": "0", "d/edited": "3", "added": "4"}
)

func newLinkedJob(t *testing.T) *rig.Job {
	j := rig.NewMirrorJob(t, rig.Files{"rel1/": "", "rel2/": "", "empty/": ""})
	rig.TreeAt(t, j.Source.Path("rel1")).Write(first)
	rig.TreeAt(t, j.Source.Path("rel2")).Write(second)
	j.Source.SetModTime("rel2/d/edited", rig.LongAgo) // another job's object would be a conflict
	flip(j, "rel1")
	j.Ends[0] = j.Source.Path("current")
	return j
}

func TestOneOffRunsFollowAFlippedLinkAsOneJob(t *testing.T) {
	t.Parallel()
	j := newLinkedJob(t)
	j.WantSync(rig.Counts{OK: 3})
	for _, nothing := range []string{"empty", "missing"} {
		flip(j, nothing)
		j.Sync().WantExit(1)
		j.Bucket.WantFiles(rig.Prefix, first)
	}
	flip(j, "rel2")
	j.Sync().WantExit(0)
	j.Bucket.WantFiles(rig.Prefix, second)
	j.Restore("").WantExact(j.Source.Path("rel2"))
	j.Agent.Run("explain", j.Source.Path("current/added")).WantExit(0).WantStdout("synced")
	flip(j, "rel1")
	j.Sync().WantExit(0)
	j.Restore("").WantExact(j.Source.Path("rel1"))
}

func TestDaemonFollowsAFlippedLink(t *testing.T) {
	t.Parallel()
	j := newLinkedJob(t).Start()
	flip(j, "empty")
	j.AwaitBlocked("is empty")
	j.Bucket.WantFiles(rig.Prefix, first)

	flip(j, "rel2")
	j.Run("status", "--wait").WantExit(0)
	j.Bucket.WantFiles(rig.Prefix, second)
	j.Source.Write(rig.Files{"rel2/d/watched": "5"})
	j.AwaitObjects(rig.Files{"d/watched": "5"})

	flip(j, "rel1")
	j.Bucket.AwaitTree(rig.Prefix, rig.TreeAt(t, j.Source.Path("rel1")))
}

func TestFolderThatBecomesALinkIsASwap(t *testing.T) {
	t.Parallel()
	j := rig.NewMirrorJob(t, rig.Files{"current/f": "1", "private/secret": "2"})
	j.Ends[0] = j.Source.Path("current")
	j.Start()
	j.Source.Rename("current", "aside")
	flip(j, "private")
	j.AwaitBlocked("--accept-source")
	j.Bucket.WantFiles(rig.Prefix, rig.Files{"f": "1"})
}

func TestLinkIsNotFollowedIntoTheState(t *testing.T) {
	t.Parallel()
	j := newLinkedJob(t).Start()
	flip(j, j.Agent.State)
	j.Daemon.AwaitOutput("the agent's own")
	j.Bucket.WantFiles(rig.Prefix, first)
}
