//go:build hdfs

package hdfs

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/database"
	"sync-agent/test/rig/hadoop"
	"sync-agent/test/rig/s3op"
)

func TestHDFSStoresNoFileThatIsOpenForWriting(t *testing.T) {
	t.Parallel()
	h := rig.NewHDFS(t)
	h.Write("d", rig.Files{"appended": "whole"})
	bucket := rig.NewBucket(t)
	agent := h.Agent(bucket)
	wantSent(t, agent.Sync(h.URL("d"), bucket.URL("d")), 1)

	// The NameNode counts the first block of one, and none of the other.
	client := connect(t, h)
	files := rig.Files{"long": rig.Random(1, 1<<20+100), "short": "begun"}
	var closers []func()
	for name, text := range files {
		file, err := client.Create(h.Path("d/" + name))
		rig.Must(t, err)
		_, err = file.Write([]byte(text))
		rig.Must(t, err)
		rig.Must(t, file.Flush())
		closers = append(closers, func() { finish(t, file) })
	}
	agent.Run("plan", h.URL("d"), bucket.URL("d")).WantExit(3).WantStdout("2 paths", "still open for writing")
	result := agent.Sync(h.URL("d"), bucket.URL("d")).WantExit(3).WantStdout("still open for writing")
	rig.WantEqual(t, "the number of pending files", result.Summary().Pending, 2)
	bucket.WantFiles("d", rig.Files{"appended": "whole"})

	for _, closeFile := range closers {
		closeFile()
	}
	h.DFS("-appendToFile", agent.WriteFile("more", ", and more"), h.Path("d/appended"))
	files["appended"] = "whole, and more"
	wantSent(t, agent.Sync(h.URL("d"), bucket.URL("d")), 3)
	bucket.WantFiles("d", files)
}

func TestHDFSMissesNoChangeThatKeepsLengthAndTime(t *testing.T) {
	t.Parallel()
	h := rig.NewHDFS(t)
	client := connect(t, h)
	files := rig.Files{"refilled": "first", "cut": "first", "replaced": "first", "appended": "first"}
	putTimesBack := func() {
		for name := range files {
			rig.Must(t, client.Chtimes(h.Path("d/"+name), time.Unix(1e9, 0), time.Unix(1e9, 0)))
		}
	}
	h.Write("d", files)
	putTimesBack()
	bucket := rig.NewBucket(t)
	agent := h.Agent(bucket)
	wantSent(t, agent.Sync(h.URL("d"), bucket.URL("d")), 4)

	// One gets a new block, one keeps its block, and one is a new file.
	h.DFS("-truncate", "-w", "0", h.Path("d/refilled"))
	h.DFS("-appendToFile", agent.WriteFile("whole", "other"), h.Path("d/refilled"))
	h.DFS("-truncate", "-w", "3", h.Path("d/cut"))
	h.DFS("-appendToFile", agent.WriteFile("end", "ed"), h.Path("d/cut"))
	h.Write("d", rig.Files{"replaced": "again"})
	putTimesBack()
	wantSent(t, agent.Sync(h.URL("d"), bucket.URL("d")), 3)
	files = rig.Files{"refilled": "other", "cut": "fired", "replaced": "again", "appended": "first"}
	bucket.WantFiles("d", files)

	// Readers see what is flushed, but the NameNode has the old length and time until the file is closed.
	file, err := client.Append(h.Path("d/appended"))
	rig.Must(t, err)
	_, err = file.Write([]byte(", and more"))
	rig.Must(t, err)
	rig.Must(t, file.Flush())
	agent.Sync(h.URL("d"), bucket.URL("d")).WantExit(3).WantStdout("still open for writing")
	bucket.WantFiles("d", files)
}

func TestHDFSNamesWhatLosesItsACLOrExtendedAttributes(t *testing.T) {
	t.Parallel()
	h := rig.NewHDFS(t)
	h.Write("d", rig.Files{"plain": "a", "shared": "b", "tagged": "c", "labelled/f": "d"})
	h.DFS("-setfacl", "-m", "user:bob:r--", h.Path("d/shared"))
	h.DFS("-setfattr", "-n", "user.origin", "-v", "web", h.Path("d/tagged"))
	h.DFS("-setfattr", "-n", "user.origin", "-v", "web", h.Path("d/labelled"))
	bucket := rig.NewBucket(t)
	agent := h.Agent(bucket)
	for _, destination := range []string{bucket.URL("d"), h.URL("copy")} {
		agent.Run("sync", "--once", h.URL("d"), destination).WantExit(0).
			WantStderr("shared (xattrs_dropped)", "tagged (xattrs_dropped)", "folder labelled/ is stored without")
		wantSent(t, agent.Sync(h.URL("d"), destination), 0)
		agent.Run("verify", h.URL("d"), destination).WantExit(0)
	}
}

const partSize = 5 << 20

func TestHDFSStoresNoMixOfAFileThatIsReplacedMeanwhile(t *testing.T) {
	t.Parallel()
	h := rig.NewHDFS(t)
	h.Write("d", rig.Files{"f": rig.Random(1, 4*partSize)})
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	hold := proxy.On(s3op.UploadPart).Nth(1).Hold()
	run := h.Agent(proxy).Start("sync", "--once", "-D", "concurrency=1", h.URL("d"), bucket.URL("d"))
	hold.Await(1)
	replaced := rig.Files{"f": rig.Random(2, 4*partSize)}
	h.Write("d", replaced)
	hold.Release()
	run.Wait().WantExit(0)
	bucket.WantFiles("d", replaced)
	bucket.WantNoOpenUploads()
}

func TestHDFSResumesALargeFileAfterAKill(t *testing.T) {
	t.Parallel()
	const parts = 6
	h := rig.NewHDFS(t)
	files := rig.Files{"large": rig.Random(1, parts*partSize)}
	h.Write("d", files)
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	agent := h.Agent(proxy)

	hold := proxy.On(s3op.UploadPart).After(parts - 1).Times(1).Hold()
	up := agent.Start("sync", "--once", "-D", "concurrency=1", h.URL("d"), bucket.URL("d"))
	up.KillAt(hold, 1)
	proxy.ClearLog()
	wantSent(t, agent.Sync(h.URL("d"), bucket.URL("d")), 1)
	if sent := proxy.Count(s3op.UploadPart); sent > 2 {
		t.Errorf("%d of %d parts were sent again", sent, parts)
	}
	bucket.WantFiles("d", files)

	// A part of one 16 MiB block does not fit this memory, so it is streamed.
	conf := rig.NewTree(t, rig.Files{"hdfs-site.xml": hadoop.Properties{"dfs.blocksize": "16m"}.XML()})
	agent = rig.NewAgent(t, proxy).Setenv("HADOOP_CONF_DIR", conf.Root)
	restore := []string{"restore", "-D", "memory=32MiB", bucket.URL("d"), h.URL("back")}
	reads := proxy.On(s3op.GetObject).Key("d/large")
	inSecondBlock := reads.Where(func(r rig.Request) bool { return strings.HasPrefix(r.Header.Get("Range"), "bytes=16777216-") })
	hold = inSecondBlock.Times(1).Hold()
	down := agent.Start(restore...)
	hold.Await(1)
	down.Eventually("the first part is whole", func() bool { return strings.Contains(h.DFS("-ls", "-R", h.Path("back")), "/1-") })
	down.Eventually("the first part is recorded", func() bool { return hasRecordedPart(t, agent) })
	down.KillAt(hold, 1)
	if listed := h.DFS("-ls", h.Path("back")); strings.Contains(listed, "large") {
		t.Fatalf("an unfinished file has its name:\n%s", listed)
	}
	proxy.ClearLog()
	agent.Run(restore...).WantExit(0)
	rig.WantEqual(t, "the reads that finish the file", len(reads.Requests()), 1)
	h.WantIdentical("d", "back")
}

// damage flips the last byte of the node's replica that has this text.
func damage(t *testing.T, node *hadoop.Node, text string) {
	var found bool
	rig.Must(t, filepath.WalkDir(node.Dir, func(path string, _ fs.DirEntry, _ error) error {
		if held, _ := os.ReadFile(path); string(held) == text { // other tests' replicas come and go
			found = true
			held[len(held)-1] ^= 1
			return os.WriteFile(path, held, 0o644)
		}
		return nil
	}))
	if !found {
		t.Fatal("the DataNode has no such replica")
	}
}

func TestHDFSNamesWhatCannotBeRead(t *testing.T) {
	t.Parallel()
	h := rig.NewHDFS(t)
	h.DFS("-mkdir", "-p", h.Path("d/zone"))
	_, err := h.Cluster.Crypto("-createZone", "-keyName", hadoop.Key, "-path", h.Path("d/zone"))
	rig.Must(t, err)
	rotten := rig.Random(77, 70_000)
	h.Write("d", rig.Files{"good": "hello", "rotten": rotten, "zone/secret": "plain text"})
	damage(t, h.Cluster.DataNodes[0], rotten)

	bucket := rig.NewBucket(t)
	agent := h.Agent(bucket)
	agent.Sync(h.URL("d"), bucket.URL("d")).WantExit(3).WantFailure("rotten", "checksum").WantFailure("zone/secret", "encryption zone")
	bucket.WantFiles("d", rig.Files{"good": "hello"})
	agent.Sync(bucket.URL("d"), h.URL("d/zone/back")).WantExit(3).WantFailure("good", "encryption zone")
}

func TestHDFSSnapshotsAreOneJob(t *testing.T) {
	t.Parallel()
	h := rig.NewHDFS(t)
	monday := rig.Files{"same": "same", "edited": "monday"}
	h.Write("d", monday)
	_, err := h.Cluster.Admin("-allowSnapshot", h.Path("d"))
	rig.Must(t, err)
	h.DFS("-createSnapshot", h.Path("d"), "monday")
	h.Write("d", rig.Files{"edited": "tuesday"})
	h.DFS("-createSnapshot", h.Path("d"), "tuesday")
	h.Write("d", rig.Files{"edited": "live"})

	bucket := rig.NewBucket(t)
	agent := h.Agent(bucket)
	sync := func(folder string) rig.Result { return agent.Sync(h.URL(folder), bucket.URL("d")) }
	wantSent(t, sync("d/.snapshot/monday"), 2)
	bucket.WantFiles("d", monday)
	wantSent(t, sync("d/.snapshot/tuesday"), 1)
	sync("d/.snapshot/monday").WantExit(3).WantFailure("", "older snapshot")
	rig.WantEqual(t, "the object", bucket.Get("d/edited"), "tuesday")
	wantSent(t, sync("d"), 1)
	agent.Sync(bucket.URL("d"), h.URL("d/.snapshot/monday")).WantExit(1).WantStderr("cannot be written")
}

func TestHDFSDeletesNothingForASourceThatIsGoneOrSwapped(t *testing.T) {
	t.Parallel()
	h := rig.NewHDFS(t)
	files := rig.Files{"a": "a", "b/c": "c"}
	h.Write("d", files)
	bucket := rig.NewBucket(t)
	agent := h.Agent(bucket)
	mirror := []string{"-D", "deletes=mirror", h.URL("d"), bucket.URL("d")}
	wantSent(t, agent.Sync(mirror...), 2)

	h.DFS("-mv", h.Path("d"), h.Path("moved"))
	agent.Sync(mirror...).WantExit(1).WantStderr("is not there")
	h.Write("d", rig.Files{"other": "other"})
	agent.Sync(mirror...).WantExit(3).WantFailure("", "is not the directory")
	bucket.WantFiles("d", files)
	agent.Sync(append(mirror, "-D", "acceptSource=true")...).WantExit(0)
	bucket.WantFiles("d", rig.Files{"other": "other"})
}

// hasRecordedPart reads the state of a running agent.
func hasRecordedPart(t *testing.T, agent *rig.Agent) bool {
	states, err := filepath.Glob(filepath.Join(agent.State, "*", "state.db"))
	rig.Must(t, err)
	db := database.Open(t, states[0])
	defer db.Close()
	var parts int
	rig.Must(t, db.QueryRow("SELECT count(*) FROM parts").Scan(&parts))
	return parts > 0
}
