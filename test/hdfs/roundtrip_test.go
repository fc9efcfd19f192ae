//go:build hdfs

package hdfs

import (
	"net"
	"os"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/hadoop"
	"sync-agent/test/rig/s3op"
)

// newLake has several owners and modes, and files of no, one and many blocks and parts.
func newLake(t *testing.T) *rig.HDFS {
	h := rig.NewHDFS(t)
	h.Write("lake", rig.Files{
		"_SUCCESS": "", "dt=2027-01-01/part-0": rig.Random(1, 1000), "dt=2027-01-01/größe 1": "odd name", "empty/": "",
		"private/deep/key": "secret", "frozen/f": "kept", "large": rig.Random(2, 17<<20+333), "blocks": rig.Random(3, 2<<20+1),
	})
	h.DFS("-chown", "-R", "alice:analysts", h.Path("lake/private"), h.Path("lake/large"))
	h.DFS("-chown", "bob:etl", h.Path("lake/_SUCCESS"))
	h.DFS("-chmod", "750", h.Path("lake/private"))
	h.DFS("-chmod", "640", h.Path("lake/large"), h.Path("lake/private/deep/key"))
	h.DFS("-chmod", "1777", h.Path("lake/empty"))
	h.DFS("-chmod", "-R", "555", h.Path("lake/frozen"))
	return h
}

func TestHDFSGoesToABucketAndBack(t *testing.T) {
	t.Parallel()
	h := newLake(t)
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	agent := h.Agent(proxy)
	ends := []string{h.URL("lake"), bucket.URL("lake")}
	agent.Run("check", ends[0], ends[1]).WantExit(0)
	agent.Run("list", ends[0]).WantExit(0).WantStdout(h.URL("lake/private/deep/key"))
	agent.Sync(ends...).WantExit(0).WantCounts(rig.Counts{OK: 7})
	rig.WantEqual(t, "the owners in the metadata", bucket.Head("lake/large").Metadata["sync-owners"], "alice:analysts")

	proxy.ClearLog()
	agent.Sync(ends...).WantExit(0).WantCounts(rig.Counts{Skip: 7})
	rig.WantEqual(t, "the writes of a second run", proxy.Count(s3op.PutObject, s3op.UploadPart, s3op.CopyObject), 0)

	// Neither of the first two moves a file's time, and the third keeps its size.
	h.DFS("-chown", "carol", h.Path("lake/blocks"))
	h.DFS("-chmod", "600", h.Path("lake/dt=2027-01-01/part-0"))
	h.Write("lake/private/deep", rig.Files{"key": "terces"})
	h.DFS("-rm", h.Path("lake/_SUCCESS"))
	wantSent(t, agent.Sync(ends...), 3)
	agent.Run("verify", "--deep", ends[0], ends[1]).WantExit(0)

	elsewhere := h.Agent(bucket)
	elsewhere.Run("check", bucket.URL("lake"), h.URL("back")).WantExit(0)
	elsewhere.Run("restore", bucket.URL("lake"), h.URL("back")).WantExit(0)
	h.WantIdentical("lake", "back")
	elsewhere.Run("verify", "--deep", bucket.URL("lake"), h.URL("back")).WantExit(0)
	wantSent(t, h.Agent(bucket).Run("restore", "--json", bucket.URL("lake"), h.URL("back")), 0)
}

func TestHDFSGoesToHDFS(t *testing.T) {
	t.Parallel()
	h := newLake(t)
	agent := h.Agent(nil)
	wantSent(t, agent.Sync(h.URL("lake"), "hdfs://"+h.Path("copy")), 7)
	h.WantIdentical("lake", "copy")
	wantSent(t, agent.Sync(h.URL("lake"), h.URL("copy")), 0)

	// What is in the way is set aside, and is then no part of the copy as a source.
	h.DFS("-rm", "-r", h.Path("lake/private"), h.Path("lake/blocks"))
	h.Write("lake", rig.Files{"private": "a file now", "blocks/f": "in a folder now"})
	wantSent(t, agent.Sync(h.URL("lake"), h.URL("copy")), 2)
	rig.WantEqual(t, "the number of files set aside", len(h.Files("copy/.sync-agent/kept")), 2)
	wantSent(t, agent.Sync(h.URL("copy"), h.URL("third")), 7)
	h.WantFiles("third", h.Files("lake"))

	h.DFS("-rm", "-r", h.Path("lake/frozen"))
	agent.Sync("-D", "deletes=mirror", h.URL("lake"), h.URL("copy")).WantExit(0)
	h.WantFiles("copy", h.Files("lake"))
	agent.Sync(h.URL("lake"), h.URL("lake/inside")).WantExit(1).WantStderr("overlap")
}

func TestHDFSTakesADirectoryAndGivesItBack(t *testing.T) {
	t.Parallel()
	h := rig.NewHDFS(t)
	files := rig.Files{"a/f": "hello", "large": rig.Random(1, 17<<20)}
	source := rig.NewTree(t, files)
	source.Chmod("a/f", 0o640)
	rig.Must(t, os.Link(source.Path("a/f"), source.Path("linked")))
	files["linked"] = "hello"
	agent := h.Agent(nil)
	wantSent(t, agent.Sync(source.Root, h.URL("up")), 3)
	h.WantFiles("up", files)
	agent.Run("verify", "--deep", source.Root, h.URL("up")).WantExit(0)
	wantSent(t, h.Agent(nil).Sync(source.Root, h.URL("up")), 0)

	back := rig.NewTree(t, nil)
	wantSent(t, agent.Sync(h.URL("up"), back.Root), 3)
	back.WantFiles(files)
	rig.WantMode(t, back.Path("a/f"), 0o640)

	source.Write(rig.Files{"12:00": "a colon", ".snapshot/f": "reserved", "bad\xff": "no UTF-8"})
	rig.Must(t, os.Symlink("a/f", source.Path("link")))
	agent.Sync(source.Root, h.URL("up")).WantExit(3).WantFailure("12:00", "colon").
		WantFailure(".snapshot/f", "reserved").WantFailure(`"bad\xff"`, "UTF-8").WantFailure("link", "cannot hold a link")
	h.WantFiles("up", files)
}

func TestHDFSGivesAnOrdinaryUserNoMoreAccessThanThereWas(t *testing.T) {
	t.Parallel()
	h := newLake(t)
	h.DFS("-setfacl", "-m", "user:bob:rw-,group::---", h.Path("lake/blocks"))
	bucket := rig.NewBucket(t)
	h.Agent(bucket).Sync(h.URL("lake"), bucket.URL("lake")).WantExit(0)
	h.DFS("-mkdir", h.Path("home"))
	h.DFS("-chown", "dave:everyone", h.Path("home"))

	dave := h.Agent(bucket).Setenv("HADOOP_USER_NAME", "dave")
	dave.Run("restore", bucket.URL("lake"), h.URL("home/back")).WantExit(0)
	h.WantFiles("home/back", h.Files("lake"))
	restored := strings.Join(h.Describe("home/back"), "\n")
	for _, want := range []string{
		"-rw------- dave everyone 17826125 ./large", "drwx------ dave everyone 0 ./private",
		"dr-xr-xr-x dave everyone 0 ./frozen", "-rw------- dave everyone 2097153 ./blocks",
	} {
		if !strings.Contains(restored, want) {
			t.Errorf("%q is not in\n%s", want, restored)
		}
	}
	dave.Sync(h.URL("lake"), bucket.URL("seen")).WantExit(3).WantFailure("private/", "denied").WantFailure("large", "denied")
	dave.Sync(bucket.URL("lake"), h.URL("not his")).WantExit(3).WantFailure("frozen/f", "denied")
}

// The cluster has one NameNode, so this shows how a name service is found, and not a failover under way.
func TestHDFSIsFoundThroughANameService(t *testing.T) {
	t.Parallel()
	h := rig.NewHDFS(t)
	h.Write("d", rig.Files{"f": "hello"})
	frozen, err := net.Listen("tcp", "127.0.0.1:0") // the kernel takes its connections, and nothing answers
	rig.Must(t, err)
	defer frozen.Close()
	conf := rig.NewTree(t, rig.Files{
		"core-site.xml": hadoop.Properties{"fs.defaultFS": "hdfs://lake"}.XML(),
		"hdfs-site.xml": hadoop.Properties{
			"dfs.ha.namenodes.lake":             "nn1,nn2",
			"dfs.namenode.rpc-address.lake.nn1": frozen.Addr().String(),
			"dfs.namenode.rpc-address.lake.nn2": h.Cluster.Address,
		}.XML(),
	})
	copied := rig.NewTree(t, nil)
	wantSent(t, rig.NewAgent(t, nil).Setenv("HADOOP_CONF_DIR", conf.Root).Sync("hdfs://"+h.Path("d"), copied.Root), 1)
	copied.WantFiles(rig.Files{"f": "hello"})
}
