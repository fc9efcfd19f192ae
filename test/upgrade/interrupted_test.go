//go:build upgrade

package upgrade

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// leaveWork gives a synced tree a path to delete, one that the test makes fail, and one that it interrupts.
func leaveWork(tree *rig.Tree) {
	tree.Write(rig.Files{"failed": "failed at first", "interrupted": rig.Random(2, 2*partSize+1)})
	tree.Remove("all/private/secret")
}

func (j *job) startDaemon() *rig.Process {
	j.t.Helper()
	return j.agent.Start(j.args("sync", "-D", "settle=100ms", "-D", "deleteDelay=1h")...)
}

func (j *job) awaitFailureAndOrphan(daemon *rig.Process) {
	j.t.Helper()
	daemon.Eventually("one path has failed and one deletion waits", func() bool {
		status := j.status()
		return status.Failed == 1 && status.Orphans == 1
	})
}

func wantRequests(t *testing.T, requests []rig.Request, want ...string) {
	t.Helper()
	var got []string
	for _, r := range requests {
		line := fmt.Sprint(r.Op, " ", r.Key, " ", r.Header.Get("Range"))
		if r.Part > 0 {
			line += fmt.Sprint("part ", r.Part)
		}
		got = append(got, strings.TrimSpace(line))
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Fatalf("the requests are\n%q, want\n%q", got, want)
	}
}

func finishesAnInterruptedUploadJob(t *testing.T, released string) {
	source := newTree(t)
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	j := newJob(t, released, proxy, source.Root, bucket.URL("p"))
	j.sync(rig.Counts{OK: treeFiles})

	leaveWork(source)
	refusal := proxy.On(s3op.PutObject).Key("p/failed").Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
	parts := proxy.On(s3op.UploadPart).Key("p/interrupted")
	secondPart := parts.Part(2).Hold()
	storedParts := parts.Where(func(r rig.Request) bool { return r.Status == http.StatusOK })
	daemon := j.startDaemon()
	secondPart.Await(1)
	daemon.Eventually("the other parts are stored", func() bool { return len(storedParts.Requests()) == 2 })
	j.awaitFailureAndOrphan(daemon)
	daemon.Kill()
	secondPart.Drop()
	refusal.Remove()

	j.upgrade()
	proxy.ClearLog()
	j.sync(rig.Counts{OK: 2, Skip: treeFiles - 1, Deleted: 1})
	wantRequests(t, proxy.Requests(s3op.Writes...),
		"PutObject p/failed",
		"UploadPart p/interrupted part 2",
		"CompleteMultipartUpload p/interrupted",
		"DeleteObject p/all/private/secret")
	bucket.WantNoOpenUploads()
	j.verify()
	wantRestore(t, bucket, source)
}

func finishesAnInterruptedRestore(t *testing.T, released string) {
	original := newTree(t)
	bucket := rig.NewBucket(t)
	upload := newJob(t, released, bucket, original.Root, bucket.URL("p"))
	upload.sync(rig.Counts{OK: treeFiles})
	proxy := rig.NewProxy(t, bucket)
	restored := rig.Dir(t)
	j := newJob(t, released, proxy, bucket.URL("p"), restored)
	j.sync(rig.Counts{OK: treeFiles})

	leaveWork(original)
	upload.sync(rig.Counts{OK: 2, Skip: treeFiles - 1, Deleted: 1})
	refusal := proxy.On(s3op.GetObject).Key("p/failed").Do(rig.Fail(http.StatusForbidden, "AccessDenied"))
	const secondRange = "bytes=5242880-10485759"
	secondPart := proxy.On(s3op.GetObject).Where(func(r rig.Request) bool { return r.Header.Get("Range") == secondRange }).Hold()
	daemon := j.startDaemon()
	secondPart.Await(1)
	daemon.Eventually("the other parts are recorded", func() bool { return j.bytesInTransfers() == partSize+1 })
	j.awaitFailureAndOrphan(daemon)
	daemon.Stop() // A kill could lose the record of the last part, which a directory cannot list as a bucket does.
	secondPart.Drop()
	refusal.Remove()

	j.upgrade()
	proxy.ClearLog()
	j.sync(rig.Counts{OK: 2, Skip: treeFiles - 1, Deleted: 1})
	downloads := proxy.On(s3op.GetObject).Where(func(r rig.Request) bool { return r.Status != http.StatusNotFound })
	wantRequests(t, downloads.Requests(), "GetObject p/failed", "GetObject p/interrupted "+secondRange)
	j.verify()
	rig.WantRestored(t, original.Root, restored)
}

// bytesInTransfers is how much is done of the files that a running agent is moving.
func (j *job) bytesInTransfers() (done int) {
	j.t.Helper()
	type progress struct {
		Run struct{ Transfers []struct{ Done int } }
	}
	for _, status := range rig.Lines[progress](j.agent.Run("status", "--json"), "status") {
		for _, transfer := range status.Run.Transfers {
			done += transfer.Done
		}
	}
	return done
}

func finishesACopyToADirectory(t *testing.T, released string) {
	source := newTree(t)
	copied := rig.NewTree(t, nil)
	j := newJob(t, released, nil, source.Root, copied.Root)
	j.sync(rig.Counts{OK: treeFiles})

	source.Write(rig.Files{"failed": "failed at first"})
	source.Remove("all/private/secret")
	copied.Write(rig.Files{"failed/in the way": "a folder that the job did not make"})
	daemon := j.startDaemon()
	j.awaitFailureAndOrphan(daemon)
	daemon.Kill()
	copied.Remove("failed")

	j.upgrade()
	if sent := j.sync(rig.Counts{OK: 1, Skip: treeFiles - 1, Deleted: 1}).Bytes; sent != int64(len("failed at first")) {
		t.Errorf("%d bytes were sent, want only those of the failed file", sent)
	}
	j.verify()
	rig.WantIdentical(t, source.Root, copied.Root)
}
