package requests

import (
	"slices"
	"strings"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3server"
)

const partSize = 5 * rig.MiB

// Contents for each way that a file can go.
var (
	small  = "sent again if only its attributes change"
	medium = rig.Random(1, 300*rig.KiB)  // one request, and worth a copy on the server
	large  = rig.Random(2, 2*partSize+1) // three parts
)

// probe is the listing with which a command finds out whether it can reach a prefix, and whether that is empty.
const probe = "ListObjects max-keys=1"

// enforcesConditions reports whether the server's profile relies on conditional writes. If it does not, the agent
// looks once more at the object that a large renamed file is copied from.
func enforcesConditions() bool { return rig.ServerKind() != s3server.SeaweedFS }

// checked returns requests that end in a conditional write. Where the server may ignore its condition, a HEAD precedes it.
func checked(requests ...string) []string {
	if enforcesConditions() {
		return requests
	}
	last := len(requests) - 1
	head := "HeadObject"
	if strings.HasSuffix(requests[last], "if-none-match") {
		head = "HeadObject (404)"
	}
	return slices.Insert(requests, last, head)
}

// job syncs a tree to the prefix p/ through a proxy. Each run after the first begins with a HeadObject of four
// recorded objects, picked at random, so no test of such a run stores more than four.
type job struct {
	t      *testing.T
	source *rig.Tree
	bucket *rig.Bucket
	proxy  *rig.Proxy
	agent  *rig.Agent
}

func newJob(t *testing.T, files rig.Files) *job {
	t.Helper()
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	agent := rig.NewAgent(t, proxy).Setenv("SYNCAGENT_PART_SIZE", "5MiB")
	return &job{t: t, source: rig.NewTree(t, files), bucket: bucket, proxy: proxy, agent: agent}
}

// newSyncedJob returns a job after its first run.
func newSyncedJob(t *testing.T, files rig.Files) *job {
	t.Helper()
	j := newJob(t, files)
	j.sync(rig.Counts{OK: len(files)})
	return j
}

func (j *job) args(first ...string) []string {
	return slices.Concat(first, []string{j.source.Root, j.bucket.URL("p")})
}

// sync makes a run that must succeed, and leaves only its requests in the proxy's log.
func (j *job) sync(want rig.Counts, flags ...string) {
	j.t.Helper()
	j.proxy.ClearLog()
	j.agent.Sync(j.args(flags...)...).WantExit(0).WantCounts(want)
}

func (j *job) wantRequests(want transcript) {
	j.t.Helper()
	wantRequests(j.t, j.proxy, want)
}
