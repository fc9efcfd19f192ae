package requests

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3server"
)

// readsOfEachSize is how a run fetches the files of newJobOfEachSize.
var readsOfEachSize = transcript{
	"p/*":      {probe, "ListObjects"},
	"p/small":  {"GetObject"},
	"p/medium": {"HeadObject", "GetObject bytes=0-307199 if-match"},
	"p/large": {
		"HeadObject",
		"GetObject bytes=0-5242879 if-match",
		"GetObject bytes=5242880-10485759 if-match",
		"GetObject bytes=10485760-10485760 if-match",
	},
}

func newJobOfEachSize(t *testing.T) *job {
	t.Helper()
	return newSyncedJob(t, rig.Files{"small": small, "medium": medium, "large": large})
}

func TestRestore(t *testing.T) {
	t.Parallel()
	j := newJobOfEachSize(t)
	restored := rig.Dir(t)
	j.proxy.ClearLog()
	j.agent.Sync(j.bucket.URL("p"), restored).WantExit(0).WantCounts(rig.Counts{OK: 3})
	j.wantRequests(readsOfEachSize)

	j.proxy.ClearLog()
	j.agent.Sync(j.bucket.URL("p"), restored).WantExit(0).WantCounts(rig.Counts{Skip: 3})
	j.wantRequests(transcript{"p/*": {probe, "ListObjects"}})
}

func TestCopyWithinAServer(t *testing.T) {
	t.Parallel()
	j := newJobOfEachSize(t)
	j.proxy.ClearLog()
	j.agent.Sync(j.bucket.URL("p"), rig.NewBucket(t).URL("q")).WantExit(0).WantCounts(rig.Counts{OK: 3})
	want := transcript{
		"p/*":      {probe, "ListObjects"},
		"p/small":  {"HeadObject"},
		"p/medium": {"HeadObject"},
		"p/large":  {"HeadObject"},
		"q/*":      {probe},
		"q/small":  {"HeadObject (404)", "CopyObject from p/small source-if-match if-none-match"},
		"q/medium": {"HeadObject (404)", "CopyObject from p/medium source-if-match if-none-match"},
		"q/large":  {"HeadObject (404)", "HeadObject (404)", "CopyObject from p/large source-if-match if-none-match"},
	}
	if !enforcesConditions() {
		want["q/small"] = []string{"CopyObject from p/small source-if-match if-none-match"}
		want["q/medium"] = []string{"CopyObject from p/medium source-if-match if-none-match"}
	}
	j.wantRequests(want)
}

func TestCopyBetweenServers(t *testing.T) {
	t.Parallel()
	j := newJobOfEachSize(t)
	destination := rig.NewSecondBucket(t)
	destinationProxy := rig.NewProxy(t, destination)
	j.proxy.ClearLog()
	args := rig.CopyArgs(j.proxy, j.bucket, destinationProxy, destination, "-D", "partSize=5MiB")
	rig.NewAgent(t, nil).Sync(args...).WantExit(0).WantCounts(rig.Counts{OK: 3})
	reads := maps.Clone(readsOfEachSize)
	if rig.ServerKind() == s3server.SeaweedFS { // it states no CRC64, and the ETag is of use only with the parts' size
		reads["p/large"] = slices.Concat(reads["p/large"], []string{"GetObject 1"})
	}
	j.wantRequests(reads)
	wantRequests(t, destinationProxy, transcript{
		"q/*":      {probe},
		"q/small":  {"PutObject if-none-match"},
		"q/medium": {"PutObject if-none-match"},
		"q/large": checked(
			"HeadObject (404)",
			"CreateMultipartUpload", "UploadPart 1", "UploadPart 2", "UploadPart 3",
			"CompleteMultipartUpload if-none-match",
		),
	})
}

func TestVerify(t *testing.T) {
	t.Parallel()
	j := newJobOfEachSize(t)
	j.proxy.ClearLog()
	j.agent.Run(j.args("verify")...).WantExit(0)
	j.wantRequests(transcript{"p/*": {probe, "ListObjects"}})

	j.proxy.ClearLog()
	j.agent.Run(j.args("verify", "--deep")...).WantExit(0)
	j.wantRequests(transcript{
		"p/*":      {probe, "ListObjects", "ListObjects"}, // the second shows that what was read is still there
		"p/small":  {"GetObject bytes=0-39 if-match"},
		"p/medium": {"GetObject bytes=0-307199 if-match"},
		"p/large":  readsByMiB(10*rig.MiB + 1),
	})
}

func readsByMiB(size int) (reads []string) {
	for start := 0; start < size; start += rig.MiB {
		reads = append(reads, fmt.Sprintf("GetObject bytes=%d-%d if-match", start, min(start+rig.MiB, size)-1))
	}
	return reads
}
