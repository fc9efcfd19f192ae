package rig

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

// NewDaemonJob takes settings as KEY=VALUE. It has rescans off, so that none can make up for a missed event.
// For the same reason tests of the watcher await the bucket, and not status --wait, which scans.
func NewDaemonJob(t testing.TB, files Files, settings ...string) *Job {
	t.Helper()
	return NewDaemonJobOn(t, NewBucket(t), files, settings...)
}

// NewDaemonJobOn is NewDaemonJob for a given bucket.
func NewDaemonJobOn(t testing.TB, bucket *Bucket, files Files, settings ...string) *Job {
	t.Helper()
	j := NewJobOn(t, bucket, files)
	j.Set("rescanInterval=0", "settle=100ms")
	j.Set(settings...)
	return j
}

// NewMirrorJob is NewDaemonJob for a job that deletes without delay.
func NewMirrorJob(t testing.TB, files Files, settings ...string) *Job {
	t.Helper()
	j := NewDaemonJob(t, files, "deletes=mirror", "deleteDelay=0")
	j.Set(settings...)
	return j
}

// NewRestoredJob runs the other way, and has mirrored the objects into the tree that it returns.
func NewRestoredJob(t testing.TB, objects Files, settings ...string) (*Job, *Tree) {
	t.Helper()
	j := NewDaemonJob(t, nil, "deletes=mirror")
	j.Set(settings...)
	slices.Reverse(j.Ends)
	j.Bucket.PutFiles(Prefix, objects)
	j.Sync().WantExit(0)
	return j, j.Source
}

// Set gives settings, as KEY=VALUE, to later syncs.
func (j *Job) Set(settings ...string) {
	for _, setting := range settings {
		j.Flags = append(j.Flags, "-D", setting)
	}
}

// Launch starts a daemon, and returns at once.
func (j *Job) Launch() {
	j.T.Helper()
	j.Daemon = j.Agent.Start(append([]string{"sync", "--json"}, j.Args()...)...)
}

// Start starts a daemon, and returns when it has caught up.
func (j *Job) Start() *Job {
	j.T.Helper()
	j.Launch()
	j.AwaitIdle()
	return j
}

// Status is the line that status --json prints for a job.
type Status struct {
	State                           string
	Files, Orphans, Backlog, Failed int
	Busy                            int
	Overdue                         []struct {
		Path, Reason string
		Fault        bool
	}
	OldestSeconds float64 `json:"oldest_seconds"`
	LastScan      string  `json:"last_scan"`
	Run           struct {
		Daemon, Scanning bool
		Troubles         []string
		Counts           struct {
			Counts
			DeletesHeld int `json:"deletes_held"`
		}
		Watching struct {
			Watches, Polled, Overflows int
			Advice                     string
		}
	}
}

// Status is zero during a reload. Tests poll it, so its runs are kept out of the test's log.
func (j *Job) Status() Status {
	j.T.Helper()
	var status Status
	line, err := j.Agent.Command(append([]string{"status", "--json"}, j.Ends...)...).Output()
	if err == nil {
		j.Must(json.Unmarshal(line, &status))
	}
	return status
}

// AwaitStatus returns the first status for which the condition holds.
func (j *Job) AwaitStatus(what string, holds func(Status) bool) Status {
	j.T.Helper()
	var status Status
	defer func() {
		if j.T.Failed() {
			j.T.Logf("the last status: %+v", status)
		}
	}()
	j.Daemon.Eventually(what, func() bool {
		status = j.Status()
		return holds(status)
	})
	return status
}

func (j *Job) AwaitIdle() Status {
	j.T.Helper()
	return j.AwaitStatus("the job is idle", func(s Status) bool { return s.State == "idle" && s.Run.Daemon && s.LastScan != "" })
}

func (j *Job) AwaitBacklog(files int) Status {
	j.T.Helper()
	return j.AwaitStatus("the backlog is as expected", func(s Status) bool { return s.Backlog == files })
}

// AwaitOrphans waits until the daemon knows that so many files have left the source, and has nothing to send.
func (j *Job) AwaitOrphans(files int) {
	j.T.Helper()
	j.AwaitStatus("the files are missed", func(s Status) bool { return s.Orphans == files && s.Backlog == 0 })
}

func (j *Job) AwaitBlocked(cause string) Status {
	j.T.Helper()
	return j.AwaitStatus("the job is blocked by: "+cause, func(s Status) bool {
		return s.State == "blocked" && strings.Contains(strings.Join(s.Run.Troubles, "\n"), cause)
	})
}

// Deliver writes files and waits for their objects.
func (j *Job) Deliver(files Files) {
	j.T.Helper()
	j.Source.Write(files)
	j.AwaitObjects(files)
}

// AwaitObjects waits until the bucket has these files, whatever else it has.
func (j *Job) AwaitObjects(files Files) {
	j.T.Helper()
	for name, want := range files {
		j.Daemon.Eventually(name+" has arrived", func() bool {
			got, found := j.Bucket.Lookup(Key(name))
			return found && got == want
		})
	}
}

// AwaitSource waits until the bucket has the source's files. Objects of files that have left may remain.
func (j *Job) AwaitSource() {
	j.T.Helper()
	j.AwaitObjects(j.Source.Files())
}

// AwaitMirrored waits until WantMirrored would pass.
func (j *Job) AwaitMirrored() {
	j.T.Helper()
	j.Bucket.AwaitTree(Prefix, j.Source)
}

// WantLogged counts how often the daemon has logged the text.
func (j *Job) WantLogged(times int, text string) {
	j.T.Helper()
	if got := strings.Count(j.Daemon.Stderr(), text); got != times {
		j.T.Fatalf("%q is logged %d times, want %d", text, got, times)
	}
}
