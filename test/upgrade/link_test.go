//go:build upgrade

package upgrade

import (
	"os"
	"testing"

	"sync-agent/test/rig"
)

// The link is flipped before today's agent has seen it.
func followsAFlippedLink(t *testing.T, released string) {
	tree := rig.NewTree(t, rig.Files{"rel1/same": "0", "rel1/edited": "1", "rel2/edited": "2"})
	tree.SetModTime("rel2/edited", rig.LongAgo)
	rig.Exec(t, "cp", "-p", tree.Path("rel1/same"), tree.Path("rel2/same"))
	rig.Must(t, os.Symlink("rel1", tree.Path("current")))
	bucket := rig.NewBucket(t)
	j := newJob(t, released, bucket, tree.Path("current"), bucket.URL("p"))
	j.sync(rig.Counts{OK: 2})

	j.agent.Program = ""
	tree.Remove("current")
	rig.Must(t, os.Symlink("rel2", tree.Path("current")))
	j.sync(rig.Counts{OK: 1, Skip: 1})
	j.sync(rig.Counts{Skip: 2})
	rig.Restore(t, bucket, bucket.URL("p")).WantExact(tree.Path("rel2"))
}
