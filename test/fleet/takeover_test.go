//go:build fleet

package fleet

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// heldRun is a run of which one shard is held at the last part of its large file.
type heldRun struct {
	group   *group
	source  *rig.Tree
	bucket  *rig.Bucket
	proxy   *rig.Proxy
	hold    *rig.Hold
	total   int64
	workers []*rig.Process
	client  *rig.Process
}

func startHeldRun(t *testing.T, workers int) *heldRun {
	files := rig.Files{}
	for shard := range 3 {
		files[fmt.Sprint(shard, "/large")] = rig.Random(uint64(shard), 15*rig.MiB+100)
		for i := range 10 {
			files[fmt.Sprint(shard, "/a", i)] = rig.Random(uint64(i), 256*rig.KiB)
		}
	}
	held := &heldRun{source: rig.NewTree(t, files), bucket: rig.NewBucket(t)}
	for _, content := range files {
		held.total += int64(len(content))
	}
	held.proxy = rig.NewProxy(t, held.bucket)
	held.hold = held.proxy.On(s3op.UploadPart).Key("p/1/large").Part(4).Hold()
	held.group = newGroup(t, held.proxy, held.source.Root, held.bucket.URL("p"), "partSize: 5MiB")
	held.workers = held.group.workers(workers)
	held.client = held.group.start("run", "--shards", "3")
	held.hold.Await(1)
	held.client.Eventually("all else is sent, and a heartbeat has the upload", func() bool {
		now := held.group.status()
		return held.stored() == held.total-100 && now.ShardsDone == 2 && now.OpenUploads == 1
	})
	return held
}

// stored is the bytes of the bodies that the server has taken.
func (held *heldRun) stored() (bytes int64) {
	for _, request := range held.proxy.Requests(s3op.PutObject, s3op.UploadPart) {
		if request.ServerStatus == 200 {
			bytes += request.Size
		}
	}
	return bytes
}

// holder is the worker that has the held shard.
func (held *heldRun) holder() *rig.Process {
	hasShard := func(worker *rig.Process) bool { return strings.Contains(worker.Stderr(), "shard 2 begins") }
	return held.workers[slices.IndexFunc(held.workers, hasShard)]
}

func (held *heldRun) wantCompleteAndSentOnce() {
	held.group.t.Helper()
	held.group.agent("verify", "--deep").WantExit(0)
	held.bucket.WantTree("p", held.source)
	var sent int64
	for _, request := range held.proxy.Requests(s3op.PutObject, s3op.UploadPart) {
		sent += request.Size
	}
	if twice := sent - held.total; twice*20 >= held.total {
		held.group.t.Errorf("%d of %d bytes were sent twice", twice, held.total)
	}
	if begun := held.proxy.Count(s3op.CreateMultipartUpload); begun != 3 {
		held.group.t.Errorf("%d uploads were begun for 3 files", begun)
	}
}

func TestAnotherWorkerFinishesAKilledOnesUpload(t *testing.T) {
	t.Parallel()
	held := startHeldRun(t, 3)
	held.holder().Kill()
	held.hold.Drop()
	if summary := held.client.Wait().WantExit(0).Summary(); summary.Found != 33 || summary.OK+summary.Skip != 33 {
		t.Errorf("summary %+v", summary)
	}
	held.wantCompleteAndSentOnce()
}

func TestAStoppedWorkerHandsItsShardBack(t *testing.T) {
	t.Parallel()
	held := startHeldRun(t, 2)
	// The run does not depend on who waits for it.
	held.client.Stop().WantExit(130).WantStderr("the run goes on")
	held.holder().Stop().WantExit(0)
	held.hold.Drop()
	rig.Eventually(t, "the run is done", func() bool { return held.group.status().State == "done" })
	held.wantCompleteAndSentOnce()
}

func TestTheRunAfterACancelCarriesOn(t *testing.T) {
	t.Parallel()
	held := startHeldRun(t, 2)
	held.group.run("run", "--exclude", "other").WantExit(1).WantStderr("under way")
	held.group.run("run", "--recut").WantExit(1).WantStderr("under way")
	held.group.run("cancel").WantExit(0)
	held.client.Wait().WantExit(130).WantCounts(rig.Counts{OK: 32, Pending: 1})
	held.hold.Drop()
	if now := held.group.status(); now.State != "cancelled" {
		t.Errorf("status %+v", now)
	}
	held.group.run("run").WantExit(0).WantCounts(rig.Counts{OK: 1, Skip: 32})
	held.wantCompleteAndSentOnce()
}

func TestANewWorkerTakesTheShardsOfOneThatIsGone(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a": "1", "b": "2", "c": "3"})
	bucket := rig.NewBucket(t)
	g := newGroup(t, bucket, source.Root, bucket.URL("p"))
	first := g.worker()
	g.run("run", "--shards", "3").WantExit(0)
	first.Stop()

	// An older file replaces a newer object only if the job knows that object for its own.
	source.Write(rig.Files{"b": "restored"})
	source.SetModTime("b", rig.LongAgo)
	g.worker()
	g.run("run").WantExit(0).WantCounts(rig.Counts{OK: 1, Skip: 2})
	bucket.WantTree("p", source)
}
