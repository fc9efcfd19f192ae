package rig

import (
	"net/http"
	"os"
	"slices"
	"testing"

	"sync-agent/test/rig/s3op"
)

// Prefix is the folder of the bucket to which a Job syncs.
const Prefix = "p/"

// Key is where a Job stores the name.
func Key(name string) string { return Prefix + name }

// Job is the usual scene of a test: a tree, a bucket behind a proxy, and the agent between them.
type Job struct {
	T      testing.TB
	Source *Tree
	Bucket *Bucket
	Proxy  *Proxy
	Agent  *Agent

	Ends   []string // the arguments that name the source and the destination
	Flags  []string // for every sync
	Daemon *Process // the last one launched

	deletes *Rule
}

// NewJob syncs the files to a bucket on the real server.
func NewJob(t testing.TB, files Files, flags ...string) *Job {
	t.Helper()
	return NewJobOn(t, NewBucket(t), files, flags...)
}

// NewJobOn is NewJob for a given bucket.
func NewJobOn(t testing.TB, bucket *Bucket, files Files, flags ...string) *Job {
	t.Helper()
	source := NewTree(t, files)
	proxy := NewProxy(t, bucket)
	return &Job{
		T: t, Source: source, Bucket: bucket, Proxy: proxy, Agent: NewAgent(t, proxy),
		Ends:    []string{source.Root, bucket.URL(Prefix)},
		Flags:   flags,
		deletes: proxy.On(s3op.DeleteObject, s3op.DeleteObjects).Optional().Do(),
	}
}

// Args is the ends, the job's flags and then these. Of a setting given twice, the agent takes the last.
func (j *Job) Args(flags ...string) []string { return slices.Concat(j.Ends, j.Flags, flags) }

// OnceArgs is the command line of a one-off run that prints text.
func (j *Job) OnceArgs(flags ...string) []string {
	return append([]string{"sync", "--once"}, j.Args(flags...)...)
}

// StartSync begins a one-off run with --json. The proxy's log then has only the requests of that run.
func (j *Job) StartSync(flags ...string) *Process {
	j.T.Helper()
	j.Proxy.ClearLog()
	return j.Agent.Start(append(j.OnceArgs(flags...), "--json")...)
}

// Sync waits for the run that StartSync begins.
func (j *Job) Sync(flags ...string) Result {
	j.T.Helper()
	return j.StartSync(flags...).Wait()
}

// WantSync makes a one-off run, which must have these counts and the exit code that goes with them.
func (j *Job) WantSync(counts Counts, flags ...string) Result {
	j.T.Helper()
	exit := 0
	if counts.Fail+counts.Pending > 0 {
		exit = 3
	}
	return j.Sync(flags...).WantCounts(counts).WantExit(exit)
}

// Run runs a command, such as pause, for this job.
func (j *Job) Run(args ...string) Result {
	j.T.Helper()
	return j.Agent.Run(slices.Concat(args, j.Ends)...)
}

// Must fails the test on an error.
func (j *Job) Must(err error) {
	j.T.Helper()
	Must(j.T, err)
}

// LoseState removes all that the agent has recorded.
func (j *Job) LoseState() {
	j.T.Helper()
	j.Must(os.RemoveAll(j.Agent.State))
}

// Metadata is that of the object of a name, which must exist.
func (j *Job) Metadata(name string) map[string]string {
	j.T.Helper()
	return j.Bucket.Head(Key(name)).Metadata
}

// Puts selects the PutObject requests for a name.
func (j *Job) Puts(name string) Match { return j.Proxy.On(s3op.PutObject).Key(Key(name)) }

// DenyReads stands for a policy that grants only s3:PutObject.
func (j *Job) DenyReads() {
	j.Proxy.On(
		s3op.ListObjects, s3op.HeadObject, s3op.GetObject, s3op.ListParts, s3op.ListMultipartUploads,
		s3op.CopyObject, s3op.UploadPartCopy,
	).Do(Fail(http.StatusForbidden, "AccessDenied"))
}

// RefuseIfMatch stands for AWS, where that header takes the right to read, or for a server that lacks it.
func (j *Job) RefuseIfMatch(status int, code string) {
	j.Proxy.On().WithHeader("If-Match").Do(Fail(status, code))
}

// WantMirrored fails the test unless the bucket has the source's files, and no others.
func (j *Job) WantMirrored() {
	j.T.Helper()
	j.Bucket.WantTree(Prefix, j.Source)
}

// WantRequests counts the requests of the given operations, or of all, in the proxy's log.
func (j *Job) WantRequests(count int, ops ...s3op.Op) {
	j.T.Helper()
	if got := j.Proxy.Requests(ops...); len(got) != count {
		j.T.Fatalf("%d requests of %v, want %d: %+v", len(got), ops, count, got)
	}
}

// WantNoDeletes covers all of the job's runs, even those that the proxy's log has forgotten.
func (j *Job) WantNoDeletes() {
	j.T.Helper()
	j.WantRequests(0, s3op.DeleteObject, s3op.DeleteObjects)
	WantEqual(j.T, "the number of deletions in earlier runs", j.deletes.Fired(), 0)
}
