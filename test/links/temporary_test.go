package links

import (
	"path/filepath"
	"testing"

	"sync-agent/test/rig"
)

var (
	temporaryFiles = rig.Files{
		".sync-agent-0123456789abcdef":              "half a file",
		"d/.sync-agent-0123456789abcdef.rclonelink": "target",
		".sync-agent-0123456789abcdef.d/f":          "in a folder",
		".sync-agent-ABCDEFGHIJKLMNOPQRSTUVWXYZ-a":  "",
		".sync-agent-check-1234567":                 "",
		".sync-agent-check-abcde23456/object":       "left on a locked bucket",
	}
	usersFiles = rig.Files{"d/f": "1", ".sync-agent-notes": "2", ".sync-agent-0123456789abcdef.txt": "3", ".sync-agent-check-list/f": "4"}
)

func TestTemporaryFilesAreNotStored(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, usersFiles)
	j.Source.Write(temporaryFiles)
	j.WantSync(rig.Counts{OK: len(usersFiles), ConditionNotMatch: len(temporaryFiles)})
	j.Bucket.WantFiles(rig.Prefix, usersFiles)
}

func TestRestorePassesOverStoredTemporaryFiles(t *testing.T) {
	t.Parallel()
	bucket := rig.NewBucket(t)
	bucket.PutFiles("p", usersFiles)
	bucket.PutFiles("p", temporaryFiles)
	target := rig.NewTree(t, nil)
	agent := rig.NewAgent(t, bucket)
	agent.Sync(bucket.URL("p"), target.Root).WantExit(0)
	target.WantFiles(usersFiles)
	agent.Run("verify", bucket.URL("p"), target.Root).WantExit(0)
}

func TestAFolderThatIsBeingRestoredIntoStoresNoDraft(t *testing.T) {
	t.Parallel()
	j := rig.NewJob(t, rig.Files{"f": "1"})
	original := rig.NewTree(t, rig.Files{"large": rig.Random(1, 7*rig.MiB)})
	restore := rig.NewAgent(t, nil).Start("sync", "--once", "--set=bandwidth=64KiB/s", original.Root, j.Source.Root)
	restore.Eventually("the file is being written", func() bool {
		drafts, _ := filepath.Glob(j.Source.Path(rig.TempPrefix + "????????????????"))
		return len(drafts) > 0
	})
	j.WantSync(rig.Counts{OK: 1, ConditionNotMatch: 1})
}
