//go:build fleet && hdfs

package fleet

import (
	"testing"

	"sync-agent/test/rig"
)

func TestHDFSOnEitherSideOfAFleet(t *testing.T) {
	h := rig.NewHDFS(t)
	h.Write("lake", oddFiles().Without("link.rclonelink"))
	h.DFS("-chown", "-R", "alice:analysts", h.Path("lake/a"))
	bucket := rig.NewBucket(t)
	for _, ends := range [][2]string{{h.URL("lake"), bucket.URL("lake")}, {bucket.URL("lake"), h.URL("back")}} {
		g := newGroup(t, bucket, ends[0], ends[1])
		g.workers(2)
		rig.WantEqual(t, "the files sent", g.run("run", "--shards", "4").WantExit(0).Summary().OK, 19)
		rig.WantEqual(t, "the files sent again", g.run("run").WantExit(0).Summary().OK, 0)
		g.run("verify").WantExit(0)
	}
	h.WantFiles("back", h.Files("lake"))
	rig.WantEqual(t, "the owners", h.DFS("-stat", "%u:%g", h.Path("back/a/b/c")), "alice:analysts\n")
}
