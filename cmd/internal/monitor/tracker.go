package monitor

import (
	"cmp"
	"slices"
	"time"

	"sync-agent/cmd/internal/report"
	"sync-agent/state"
	"sync-agent/state/entry"
)

const (
	sampleInterval = time.Second
	samplesKept    = 600
	runsShown      = 10
	failuresShown  = 20
)

// tracker follows one job over time.
type tracker struct {
	Job
	reader *state.Reader // its own, so that it never waits for the engine's connections

	finished entry.Counts // of the runs that have ended since the monitor began
	counted  time.Time    // the end of the last of those
	samples  []sample

	mark       mark
	progressed time.Time
}

// sample is a point of the page's plots.
type sample struct {
	At           int64 `json:"at"` // Unix milliseconds
	Sent         int64 `json:"sent"`
	Files        int64 `json:"files"`
	Backlog      int64 `json:"backlog"`
	BacklogBytes int64 `json:"backlog_bytes"`
}

// reading is all that is known of a job at one moment.
type reading struct {
	report.Status
	job      Job
	err      error // why the state could not be read
	totals   entry.Counts
	runs     []state.Run
	failures []state.Task
	samples  []sample
	// stalled is how long there has been work but no progress.
	stalled time.Duration
}

func (t *tracker) close() {
	if t.reader != nil {
		t.reader.Close()
		t.reader = nil
	}
}

func (t *tracker) read(now time.Time) reading {
	r := reading{job: t.Job}
	due, err := t.readState(&r, now)
	if r.err = err; err != nil {
		r.Status = report.Status{Source: t.Identity.Source, Destination: t.Identity.Destination, State: report.Stopped}
	}
	r.Job = t.Config.Name
	r.totals = t.total(&r)
	r.stalled = t.stalledFor(&r, due, now)
	// Readings come from requests too, and at slightly uneven times.
	if n := len(t.samples); n == 0 || now.Sub(time.UnixMilli(t.samples[n-1].At)).Abs() >= sampleInterval*9/10 {
		t.samples = append(t.samples[max(n+1-samplesKept, 0):], sample{
			At: now.UnixMilli(), Sent: r.totals.Bytes, Files: r.totals.OK, Backlog: r.Backlog, BacklogBytes: r.BacklogBytes,
		})
	}
	r.samples = t.samples // only ever appended to
	return r
}

// readState also reports whether any path is due, as one that settles or waits for a retry is not.
func (t *tracker) readState(r *reading, now time.Time) (due bool, err error) {
	if t.reader == nil {
		if t.reader, err = state.OpenReader(t.StateDir()); err != nil {
			return false, err
		}
	}
	live := new(t.Live())
	if t.Ended() {
		live = nil
	}
	var runsErr, failuresErr error
	r.Status, err = report.NewStatus(t.reader, live, now)
	r.runs, runsErr = t.reader.Runs(runsShown)
	r.failures, failuresErr = t.reader.Failures(0, failuresShown)
	tasks, tasksErr := t.reader.Oldest(now, nil, 1)
	return len(tasks) > 0, cmp.Or(err, runsErr, failuresErr, tasksErr)
}

// total sums the runs, since counters must not fall when a schedule starts the next.
func (t *tracker) total(r *reading) entry.Counts {
	for _, run := range slices.Backward(r.runs) {
		if run.Ended.After(t.counted) {
			t.finished, t.counted = sum(t.finished, run.Counts), run.Ended
		}
	}
	if r.Run == nil || r.Run.Began.Before(t.counted) {
		return t.finished
	}
	return sum(t.finished, r.Run.Counts)
}

func sum(a, b entry.Counts) entry.Counts {
	for _, outcome := range outcomes(&b) {
		a.Count(outcome.status, outcome.count)
	}
	a.Bytes += b.Bytes
	return a
}

type outcome struct {
	status entry.Status
	count  int64
}

func outcomes(c *entry.Counts) []outcome {
	return []outcome{
		{entry.OK, c.OK}, {entry.Skip, c.Skip}, {entry.ConditionNotMatch, c.ConditionNotMatch},
		{entry.Vanished, c.Vanished}, {entry.Fail, c.Fail}, {entry.Deleted, c.Deleted},
	}
}
