package test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

const daemonPrefix = "backup"

// daemonJob has rescans off, so that none can make up for a missed event. For the same reason tests
// of the watcher await the bucket, and not status --wait, which scans.
type daemonJob struct {
	*rig.Process
	jobFixture
	ends     []string // the arguments that name the source and the destination
	settings []string
}

// newDaemonJob takes settings as KEY=VALUE.
func newDaemonJob(t *testing.T, files rig.Files, settings ...string) *daemonJob {
	t.Helper()
	return newDaemonJobOn(t, rig.NewBucket(t), files, settings...)
}

func newDaemonJobOn(t *testing.T, bucket *rig.Bucket, files rig.Files, settings ...string) *daemonJob {
	t.Helper()
	fixture := newJobFixture(t, bucket, files)
	return &daemonJob{jobFixture: fixture, ends: []string{fixture.source.Root, bucket.URL(daemonPrefix)}, settings: settings}
}

func (j *daemonJob) args(more ...string) []string {
	args := slices.Clone(j.ends)
	given := map[string]bool{}
	for _, setting := range slices.Concat(more, j.settings, []string{"rescanInterval=0", "settle=100ms"}) {
		if key, _, _ := strings.Cut(setting, "="); !given[key] {
			args, given[key] = append(args, "-D", setting), true
		}
	}
	return args
}

// launch returns at once.
func (j *daemonJob) launch() {
	j.t.Helper()
	j.Process = j.agent.Start(append([]string{"sync", "--json"}, j.args()...)...)
}

// start returns when the daemon has caught up.
func (j *daemonJob) start() *daemonJob {
	j.t.Helper()
	j.launch()
	j.awaitIdle()
	return j
}

func (j *daemonJob) once(settings ...string) rig.Result {
	j.t.Helper()
	return j.agent.Sync(j.args(settings...)...)
}

type daemonStatus struct {
	State                           string
	Files, Orphans, Backlog, Failed int
	OldestSeconds                   float64 `json:"oldest_seconds"`
	LastScan                        string  `json:"last_scan"`
	Run                             struct {
		Daemon, Scanning bool
		Troubles         []string
		Counts           struct {
			rig.Counts
			DeletesHeld int `json:"deletes_held"`
		}
		Watching struct {
			Watches, Polled, Overflows int
			Advice                     string
		}
	}
}

func (j *daemonJob) command(args ...string) rig.Result {
	j.t.Helper()
	return j.agent.Run(append(args, j.ends...)...)
}

// status is polled, so its runs are kept out of the test's log. It is zero during a reload.
func (j *daemonJob) status() (status daemonStatus) {
	j.t.Helper()
	if line, err := j.agent.Command(append([]string{"status", "--json"}, j.ends...)...).Output(); err == nil {
		j.must(json.Unmarshal(line, &status))
	}
	return status
}

func (j *daemonJob) awaitStatus(what string, holds func(daemonStatus) bool) (status daemonStatus) {
	j.t.Helper()
	defer func() {
		if j.t.Failed() {
			j.t.Logf("the last status: %+v", status)
		}
	}()
	j.Eventually(what, func() bool { status = j.status(); return holds(status) })
	return status
}

func (j *daemonJob) awaitIdle() daemonStatus {
	j.t.Helper()
	return j.awaitStatus("the job is idle", func(s daemonStatus) bool { return s.State == "idle" && s.Run.Daemon && s.LastScan != "" })
}

func (j *daemonJob) awaitBacklog(files int) daemonStatus {
	j.t.Helper()
	return j.awaitStatus("the backlog is as expected", func(s daemonStatus) bool { return s.Backlog == files })
}

func (j *daemonJob) awaitBlocked(cause string) daemonStatus {
	j.t.Helper()
	return j.awaitStatus("the job is blocked by: "+cause, func(s daemonStatus) bool {
		return s.State == "blocked" && strings.Contains(strings.Join(s.Run.Troubles, "\n"), cause)
	})
}

func daemonKey(name string) string { return daemonPrefix + "/" + name }

func (j *daemonJob) puts(name string) rig.Match {
	return j.proxy.On(s3op.PutObject).Key(daemonKey(name))
}

// deliver writes files and waits for their objects.
func (j *daemonJob) deliver(files rig.Files) {
	j.t.Helper()
	j.source.Write(files)
	j.awaitObjects(files)
}

func (j *daemonJob) awaitObjects(files rig.Files) {
	j.t.Helper()
	for name, want := range files {
		j.Eventually(name+" has arrived", func() bool {
			got, found := j.bucket.Lookup(daemonKey(name))
			return found && got == want
		})
	}
}

// awaitSource allows the objects of files that have left the source; awaitMirror does not.
func (j *daemonJob) awaitSource() { j.t.Helper(); j.awaitObjects(j.source.Files()) }
func (j *daemonJob) awaitMirror() { j.t.Helper(); j.bucket.AwaitTree(daemonPrefix, j.source) }

func (j *daemonJob) wantNoDeletes() {
	j.t.Helper()
	j.wantRequests(0, s3op.DeleteObject, s3op.DeleteObjects)
}

func (j *daemonJob) wantLogged(times int, text string) {
	j.t.Helper()
	if got := strings.Count(j.Stderr(), text); got != times {
		j.t.Fatalf("%q is logged %d times, want %d", text, got, times)
	}
}

func (j *daemonJob) swapAAndB() {
	j.t.Helper()
	j.must(unix.Renameat2(unix.AT_FDCWD, j.source.Path("a"), unix.AT_FDCWD, j.source.Path("b"), unix.RENAME_EXCHANGE))
}

func daemonAppend(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.WriteString(text)
	return err
}
