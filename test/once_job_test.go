package test

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/s3server"
)

const (
	oncePrefix = "p/"
	oncePart   = 5 * rig.MiB
	// onceInParts is the smallest size that takes three parts.
	onceInParts = 2*oncePart + 1
)

var (
	onceLongAgo = time.Date(2001, 2, 3, 4, 5, 6, 0, time.UTC)
	onceWrites  = []s3op.Op{
		s3op.PutObject, s3op.CopyObject, s3op.CreateMultipartUpload, s3op.UploadPart, s3op.UploadPartCopy,
		s3op.CompleteMultipartUpload, s3op.AbortMultipartUpload, s3op.DeleteObject, s3op.DeleteObjects,
	}
)

// onceFullBucket is on the real server, unless that is SeaweedFS, which keeps no metadata on markers,
// does not date open uploads, and refuses a file where a folder was.
func onceFullBucket(t *testing.T) *rig.Bucket {
	t.Helper()
	if rig.ServerKind() == s3server.SeaweedFS {
		return rig.NewFakeBucket(t)
	}
	return rig.NewBucket(t)
}

// onceJob is a tree that is synced through a proxy to the prefix of a bucket.
type onceJob struct {
	jobFixture
	flags []string // for every run
}

func newOnceJob(t *testing.T, files rig.Files, flags ...string) *onceJob {
	t.Helper()
	return newOnceJobOn(t, rig.NewBucket(t), files, flags...)
}

func newOnceJobOn(t *testing.T, bucket *rig.Bucket, files rig.Files, flags ...string) *onceJob {
	t.Helper()
	return &onceJob{jobFixture: newJobFixture(t, bucket, files), flags: flags}
}

// newOnceLargeJob has the file "big", whose parts go one at a time.
func newOnceLargeJob(t *testing.T) *onceJob {
	t.Helper()
	return newOnceJob(t, rig.Files{"big": rig.Random(1, onceInParts)}, "-D", "partSize=5MiB", "-D", "concurrency=1")
}

// args is the command line of a pass that prints text.
func (j *onceJob) args(flags ...string) []string {
	return slices.Concat([]string{"sync", "--once", j.source.Root, j.bucket.URL(oncePrefix)}, j.flags, flags)
}

// start leaves in the proxy's log only the requests of the pass that it begins.
func (j *onceJob) start(flags ...string) *rig.Process {
	j.t.Helper()
	j.proxy.ClearLog()
	return j.agent.Start(append(j.args(flags...), "--json")...)
}

func (j *onceJob) sync(flags ...string) rig.Result {
	j.t.Helper()
	return j.start(flags...).Wait()
}

// want makes a pass, which must have these counts and the exit code that goes with them.
func (j *onceJob) want(counts rig.Counts, flags ...string) rig.Result {
	j.t.Helper()
	exit := 0
	if counts.Fail+counts.Pending > 0 {
		exit = 3
	}
	return j.sync(flags...).WantCounts(counts).WantExit(exit)
}

// killAfterWrites lets that many writes through, and kills the pass when the server has done one more.
// It reports false if the pass ended first.
func (j *onceJob) killAfterWrites(writes int) bool {
	j.t.Helper()
	var last sync.Once
	var reached atomic.Bool
	rule := j.proxy.On(onceWrites...).After(writes).Optional().Do(func(x *rig.Exchange) *rig.Reply {
		last.Do(func() { x.Next() })
		reached.Store(true)
		return nil
	})
	defer rule.Remove()
	run := j.start()
	rig.Eventually(j.t, "the pass gets that far", func() bool { return reached.Load() || run.Exited() })
	run.Kill()
	return reached.Load()
}

func (j *onceJob) wantMirrored() {
	j.t.Helper()
	j.bucket.WantTree(oncePrefix, j.source)
}

func (j *onceJob) loseState() { onceCheck(j.t, os.RemoveAll(j.agent.State)) }

func (j *onceJob) date(name string, modified time.Time) {
	j.t.Helper()
	onceCheck(j.t, os.Chtimes(j.source.Path(name), modified, modified))
}

func (j *onceJob) metadata(name string) map[string]string {
	j.t.Helper()
	return j.bucket.Head(oncePrefix + name).Metadata
}

// denyReads stands for a policy that grants only s3:PutObject.
func (j *onceJob) denyReads() {
	refuse := rig.Fail(http.StatusForbidden, "AccessDenied")
	j.proxy.On(s3op.ListObjects, s3op.HeadObject, s3op.GetObject, s3op.ListParts, s3op.ListMultipartUploads, s3op.CopyObject, s3op.UploadPartCopy).Do(refuse)
}

type onceFileLine struct{ Job, Status, Path, Key, Detail, Cause, Cure string }

// onceWantFailure requires a failure of the path, with a cure and a cause that has the text.
func onceWantFailure(t *testing.T, result rig.Result, path, cause string) {
	t.Helper()
	if !slices.ContainsFunc(rig.Lines[onceFileLine](result, "file"), func(line onceFileLine) bool {
		return line.Status == "fail" && line.Path == path && strings.Contains(line.Cause, cause) && line.Cure != ""
	}) {
		t.Fatalf("no failure of %q with a cure and the cause %q", path, cause)
	}
}

func onceEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %#v, want %#v", what, got, want)
	}
}

func onceCheck(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
