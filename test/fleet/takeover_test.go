//go:build fleet

package fleet

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// midway is a run of which one shard is held at the last part of its large file.
type midway struct {
	*group
	source *rig.Tree
	bucket *rig.Bucket
	proxy  *rig.Proxy
	hold   *rig.Hold
	total  int64
	crew   []*rig.Process
	client *rig.Process
}

func startMidway(t *testing.T, workers int) *midway {
	files := rig.Files{}
	for shard := range 3 {
		files[fmt.Sprint(shard, "/large")] = rig.Random(uint64(shard), 15*rig.MiB+100)
		for i := range 10 {
			files[fmt.Sprint(shard, "/a", i)] = rig.Random(uint64(i), 256*rig.KiB)
		}
	}
	m := &midway{source: rig.NewTree(t, files), bucket: rig.NewBucket(t)}
	for _, content := range files {
		m.total += int64(len(content))
	}
	m.proxy = rig.NewProxy(t, m.bucket)
	m.hold = m.proxy.On(s3op.UploadPart).Key("p/1/large").Part(4).Hold()
	m.group = newGroup(t, m.proxy, m.source.Root, m.bucket.URL("p"), "partSize: 5MiB")
	m.crew = m.workers(workers)
	m.client = m.start("run", "--shards", "3")
	m.hold.Await(1)
	m.client.Eventually("all else is sent, and a heartbeat has the upload", func() bool {
		now := m.status()
		return m.stored() == m.total-100 && now.ShardsDone == 2 && now.OpenUploads == 1
	})
	return m
}

// stored is the bytes of the bodies that the server has taken.
func (m *midway) stored() (bytes int64) {
	for _, request := range m.proxy.Requests(s3op.PutObject, s3op.UploadPart) {
		if request.ServerStatus == 200 {
			bytes += request.Size
		}
	}
	return bytes
}

func (m *midway) holder() *rig.Process {
	return m.crew[slices.IndexFunc(m.crew, func(worker *rig.Process) bool { return strings.Contains(worker.Stderr(), "shard 2 begins") })]
}

func (m *midway) wantCompleteAndSentOnce() {
	m.t.Helper()
	m.agent("verify", "--deep").WantExit(0)
	m.bucket.WantTree("p", m.source)
	var sent int64
	for _, request := range m.proxy.Requests(s3op.PutObject, s3op.UploadPart) {
		if request.ServerStatus < 500 { // SeaweedFS fails some writes while it makes room for a new bucket
			sent += request.Size
		}
	}
	if twice := sent - m.total; twice*20 >= m.total {
		m.t.Errorf("%d of %d bytes were sent twice", twice, m.total)
	}
	if begun := m.proxy.Count(s3op.CreateMultipartUpload); begun != 3 {
		m.t.Errorf("%d uploads were begun for 3 files", begun)
	}
}

func TestAnotherWorkerFinishesAKilledOnesUpload(t *testing.T) {
	t.Parallel()
	m := startMidway(t, 3)
	m.holder().Kill()
	m.hold.Drop()
	if summary := m.client.Wait().WantExit(0).Summary(); summary.Found != 33 || summary.OK+summary.Skip != 33 {
		t.Errorf("summary %+v", summary)
	}
	m.wantCompleteAndSentOnce()
}

func TestAStoppedWorkerHandsItsShardBack(t *testing.T) {
	t.Parallel()
	m := startMidway(t, 2)
	// The run does not depend on who waits for it.
	m.client.Stop().WantExit(130).WantStderr("the run goes on")
	m.holder().Stop().WantExit(0)
	m.hold.Drop()
	rig.Eventually(t, "the run is done", func() bool { return m.status().State == "done" })
	m.wantCompleteAndSentOnce()
}

func TestTheRunAfterACancelCarriesOn(t *testing.T) {
	t.Parallel()
	m := startMidway(t, 2)
	m.run("run", "--exclude", "other").WantExit(1).WantStderr("under way")
	m.run("run", "--recut").WantExit(1).WantStderr("under way")
	m.run("cancel").WantExit(0)
	m.client.Wait().WantExit(130).WantCounts(rig.Counts{OK: 32, Pending: 1})
	m.hold.Drop()
	if now := m.status(); now.State != "cancelled" {
		t.Errorf("status %+v", now)
	}
	m.run("run").WantExit(0).WantCounts(rig.Counts{OK: 1, Skip: 32})
	m.wantCompleteAndSentOnce()
}

func TestANewWorkerTakesTheShardsOfOneThatIsGone(t *testing.T) {
	t.Parallel()
	source, bucket := rig.NewTree(t, rig.Files{"a": "1", "b": "2", "c": "3"}), rig.NewBucket(t)
	g := newGroup(t, bucket, source.Root, bucket.URL("p"))
	first := g.worker()
	g.run("run", "--shards", "3").WantExit(0)
	first.Stop()

	// An older file replaces a newer object only if the job knows that object for its own.
	source.Write(rig.Files{"b": "restored"})
	must(0, os.Chtimes(source.Path("b"), time.Time{}, time.Unix(1e9, 0)))(t)
	g.worker()
	g.run("run").WantExit(0).WantCounts(rig.Counts{OK: 1, Skip: 2})
	bucket.WantTree("p", source)
}
