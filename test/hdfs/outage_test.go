//go:build hdfs

package hdfs

import (
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/hadoop"
	"sync-agent/test/rig/s3op"
)

// This test has a cluster of its own to break. Its DataNodes want a SASL handshake, and encrypt.
func TestHDFSOutagesAreWaitedOut(t *testing.T) {
	t.Parallel()
	cluster, err := hadoop.Start(rig.Dir(t), hadoop.Options{DataNodes: 2, Properties: hadoop.Properties{
		"dfs.block.access.token.enable":           "true",
		"dfs.encrypt.data.transfer":               "true",
		"dfs.encrypt.data.transfer.algorithm":     "rc4",
		"dfs.encrypt.data.transfer.cipher.suites": "AES/CTR/NoPadding",
	}})
	rig.Must(t, err)
	defer cluster.Stop()
	h := rig.HDFSIn(t, cluster)
	files := rig.Files{"a": rig.Random(1, 70_000), "b": rig.Random(2, 70_000), "large": rig.Random(3, 4*partSize)}
	h.Write("d", files)
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	agent := h.Agent(proxy)
	mirror := []string{"sync", "--once", "--json", "-D", "deletes=mirror", h.URL("d"), bucket.URL("d")}

	// Whichever replica comes first, one of the two files has to be read from the other.
	damage(t, cluster.DataNodes[0], files["a"])
	damage(t, cluster.DataNodes[1], files["b"])
	hold := proxy.On(s3op.CreateMultipartUpload).Times(1).Hold()
	run := agent.Start(mirror...)
	hold.Await(1)
	cluster.NameNode.Kill()
	hold.Release()
	run.AwaitOutput("reach the NameNode")
	agent.Run("sync", "--once", h.URL("d"), bucket.URL("other")).WantExit(1).WantStderr("NameNode")
	rig.Must(t, cluster.NameNode.Start())
	wantSent(t, run.Wait(), 3)
	bucket.WantFiles("d", files)

	rig.Must(t, cluster.AwaitReady())
	changed := rig.Files{"a": "changed"}
	h.Write("d", changed)
	files["a"] = changed["a"]
	restorer := h.Agent(bucket)
	for _, node := range cluster.DataNodes {
		node.Kill()
	}
	reading := agent.Start(mirror...)
	bucket.PutFiles("small", changed)
	writing := restorer.Start("restore", bucket.URL("small"), h.URL("back"))
	reading.AwaitOutput("reach a DataNode")
	writing.AwaitOutput("reach a DataNode")
	if listed := h.DFS("-ls", h.Path("back")); strings.Contains(listed, "back/a") {
		t.Errorf("a file without its bytes has its name:\n%s", listed)
	}
	for _, node := range cluster.DataNodes {
		rig.Must(t, node.Start())
	}
	wantSent(t, reading.Wait(), 1)
	writing.Wait().WantExit(0)
	bucket.WantFiles("d", files)
	h.WantFiles("back", changed)
}
