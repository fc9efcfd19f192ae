package test

import (
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// jobFixture is a tree, a bucket behind a proxy, and the agent between them.
type jobFixture struct {
	t      *testing.T
	source *rig.Tree
	bucket *rig.Bucket
	proxy  *rig.Proxy
	agent  *rig.Agent
}

func newJobFixture(t *testing.T, bucket *rig.Bucket, files rig.Files) jobFixture {
	t.Helper()
	proxy := rig.NewProxy(t, bucket)
	return jobFixture{t: t, source: rig.NewTree(t, files), bucket: bucket, proxy: proxy, agent: rig.NewAgent(t, proxy)}
}

func (j *jobFixture) wantRequests(count int, ops ...s3op.Op) {
	j.t.Helper()
	if got := j.proxy.Requests(ops...); len(got) != count {
		j.t.Fatalf("%d requests of %v, want %d: %+v", len(got), ops, count, got)
	}
}

func (j *jobFixture) wantNoOpenUploads() {
	j.t.Helper()
	if open := j.bucket.Uploads(); len(open) > 0 {
		j.t.Fatalf("uploads are left open: %v", open)
	}
}

func (j *jobFixture) must(err error) {
	j.t.Helper()
	onceCheck(j.t, err)
}
