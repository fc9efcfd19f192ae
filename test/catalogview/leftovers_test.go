package catalogview

import (
	"os"
	"testing"

	"sync-agent/test/rig"
)

// Versity Gateway goes on listing such folders, and SeaweedFS their markers too.
func TestFoldersThatAMirrorHasDeletedAreGoneFromABucketWithVersions(t *testing.T) {
	t.Parallel()
	files := rig.Files{"stays": "1", "empty/": "", "docs/f": "2", "docs/old/deep/f": "3", "gone/f": "4", "reused/sub/f": "5"}
	j := rig.NewJobOn(t, rig.NewVersionedBucket(t), files, "--set=deletes=mirror")
	j.Sync().WantExit(0)
	shell(t, j.Source.Root, `rm -r docs/old gone reused`)
	j.Sync().WantExit(0)
	other := rig.NewTree(t, rig.Files{"theirs": "6"})
	j.Agent.Run("sync", "--once", "--set=catalog=false", other.Root, j.Bucket.URL(rig.Key("reused/sub"))).WantExit(0)

	view := mountBucket(j, rig.Prefix)
	if _, err := os.Lstat(view.Path("gone")); !os.IsNotExist(err) {
		t.Errorf("the deleted folder is looked up with %v", err)
	}
	rig.WantEqual(t, "the view", shell(t, view.Root, `find . | LC_ALL=C sort | xargs`),
		shell(t, view.Root, `echo . ./docs ./docs/f ./empty ./reused ./reused/sub ./reused/sub/theirs ./stays`))
}
