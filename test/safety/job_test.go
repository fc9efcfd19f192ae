package safety

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"sync-agent/test/rig"
)

const (
	mirror     = "--set=deletes=mirror"
	audit      = "--set=auditInterval=1ms"
	sourceWins = "--set=overwrite=always"
)

// uploadFlags make a file of a few bytes go in one request, or as a multipart upload.
var uploadFlags = map[string]string{"whole": "--set=smallFileThreshold=1MiB", "in parts": "--set=smallFileThreshold=1B"}

type jobMaker func(t testing.TB, files rig.Files, flags ...string) *rig.Job

var jobsByDestination = map[string]jobMaker{"bucket": rig.NewJob, "directory": newDirectoryJob}

// newDirectoryJob syncs the files to a directory. It has no bucket.
func newDirectoryJob(t testing.TB, files rig.Files, flags ...string) *rig.Job {
	t.Helper()
	j := rig.NewJobOn(t, rig.NewFakeBucket(t), files, flags...)
	j.Bucket = nil
	j.Ends[1] = rig.Dir(t)
	return j
}

// onAnotherServer returns a job with the same destination, and a source and a state of its own.
func onAnotherServer(j *rig.Job, files rig.Files, flags ...string) *rig.Job {
	j.T.Helper()
	other := *j
	other.Source = rig.NewTree(j.T, files)
	other.Agent = rig.NewAgent(j.T, j.Proxy)
	other.Ends = []string{other.Source.Root, j.Ends[1]}
	other.Flags = flags
	return &other
}

// destination is a directory, or the folder of a bucket.
type destination interface {
	WantFiles(rig.Files)
	SetAside() rig.Files
}

type bucketFolder struct {
	bucket *rig.Bucket
	prefix string
}

func (f bucketFolder) WantFiles(want rig.Files) { f.bucket.WantFiles(f.prefix, want) }
func (f bucketFolder) SetAside() rig.Files      { return f.bucket.SetAside(f.prefix) }

func destinationOf(j *rig.Job) destination {
	if j.Bucket == nil {
		return rig.TreeAt(j.T, j.Ends[1])
	}
	return bucketFolder{j.Bucket, rig.Prefix}
}

// bucketCopy is a job whose source is the folder p of a bucket.
type bucketCopy struct {
	agent       *rig.Agent
	args        []string
	destination destination
}

type copyMaker func(t *testing.T, from rig.Target, source *rig.Bucket) bucketCopy

var copiesByDestination = map[string]copyMaker{
	"bucket": func(t *testing.T, from rig.Target, source *rig.Bucket) bucketCopy {
		to := rig.NewSecondBucket(t)
		return bucketCopy{agent: rig.NewAgent(t, nil), args: rig.CopyArgs(from, source, to, to), destination: bucketFolder{to, "q"}}
	},
	"directory": func(t *testing.T, from rig.Target, source *rig.Bucket) bucketCopy {
		to := rig.NewTree(t, nil)
		return bucketCopy{agent: rig.NewAgent(t, from), args: []string{source.URL("p"), to.Root}, destination: to}
	},
}

func verify(j *rig.Job, flags ...string) rig.Result {
	j.T.Helper()
	return j.Agent.Run(append([]string{"verify", "--json"}, j.Args(flags...)...)...)
}

// startDaemon returns when the daemon has stored the source.
func startDaemon(j *rig.Job) {
	j.T.Helper()
	j.Set("settle=100ms", "deleteDelay=0", "rescanInterval=0")
	j.Start()
}

// catchUp has the daemon scan, and waits until it has done what it can.
func catchUp(j *rig.Job) rig.Result {
	j.T.Helper()
	return j.Run("status", "--wait")
}

// awaitCaughtUp also waits for the daemon's next try at what has failed.
func awaitCaughtUp(j *rig.Job) {
	j.T.Helper()
	j.Daemon.Eventually("nothing is left to do, and nothing has failed", func() bool { return catchUp(j).Exit == 0 })
}

// jobID is for an agent that has run only this job.
func jobID(j *rig.Job) string {
	j.T.Helper()
	type status struct {
		JobID string `json:"job_id"`
	}
	lines := rig.Lines[status](j.Agent.Run("status", "--json"), "status")
	if len(lines) != 1 || lines[0].JobID == "" {
		j.T.Fatalf("status tells of %+v, want one job with a job_id", lines)
	}
	return lines[0].JobID
}

func fileLines(result rig.Result, status string) []rig.FileLine {
	return slices.DeleteFunc(rig.Lines[rig.FileLine](result, "file"), func(line rig.FileLine) bool { return line.Status != status })
}

// onlyFailure returns the one failure of a run, which must have a cause and a cure.
func onlyFailure(t testing.TB, result rig.Result) rig.FileLine {
	t.Helper()
	failures := fileLines(result.WantExit(3), "fail")
	if len(failures) != 1 || failures[0].Cause == "" || failures[0].Cure == "" {
		t.Fatalf("the failures are %+v, want one with a cause and a cure", failures)
	}
	return failures[0]
}

// wantConflict requires a run whose one failure is a conflict at the path.
func wantConflict(t testing.TB, result rig.Result, path string) rig.Result {
	t.Helper()
	onlyFailure(t, result)
	return result.WantFailure(path, "conflict")
}

// wantDeletions requires a run that has made and held so many deletions.
func wantDeletions(t testing.TB, result rig.Result, deleted, held int) {
	t.Helper()
	type deletions struct {
		Deleted int `json:"deleted"`
		Held    int `json:"deletes_held"`
	}
	want := []deletions{{Deleted: deleted, Held: held}}
	if got := rig.Lines[deletions](result, "summary"); !slices.Equal(got, want) {
		t.Fatalf("the deletions are %+v, want %+v", got, want)
	}
}

// removeChecksums makes a reply that of a server which keeps no checksum but the ETag.
func removeChecksums(reply *rig.Reply) {
	maps.DeleteFunc(reply.Header, func(name string, _ []string) bool { return strings.HasPrefix(name, "X-Amz-Checksum-") })
}
