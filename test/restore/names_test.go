package restore

import (
	"testing"

	"sync-agent/test/rig"
)

func TestRestoreFollowsARenameInTheBucketOfANameThatIsNotUTF8(t *testing.T) {
	t.Parallel()
	for encoding, folder := range map[string]string{"": "%D6%D0", "gbk": "中", "latin1": "ÖÐ"} {
		bucket := rig.NewBucket(t)
		agent := rig.NewAgent(t, bucket)
		agent.Sync("-D", "nameEncoding="+encoding, rig.NewTree(t, rig.Files{"\xd6\xd0/f": "1"}).Root, bucket.URL("p")).WantExit(0)
		metadata := bucket.Head("p/" + folder + "/f").Metadata
		bucket.PutWithMetadata("p/"+folder+"/f.bak", "1", metadata)
		bucket.PutWithMetadata("p/文/f", "1", metadata)

		target := rig.NewTree(t, nil)
		agent.Sync(bucket.URL("p"), target.Root).WantExit(0).WantStdout(`"key":"\"\\xd6\\xd0/f.bak\""`)
		if diff := (rig.Files{"\xd6\xd0/f": "1", "\xd6\xd0/f.bak": "1", "文/f": "1"}).Diff(target.Files()); diff != "" {
			t.Errorf("in %q: %s", encoding, diff)
		}
	}
}

func TestRestoreSaysThatAFolderHasALinksName(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"name.rclonelink": "elsewhere"})
	target := rig.NewTree(t, rig.Files{"name/f": "1"})
	rig.NewAgent(t, nil).Sync(source.Root, target.Root).WantExit(3).WantStdout("remove what is in the way")
}
