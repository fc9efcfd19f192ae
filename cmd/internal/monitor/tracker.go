package monitor

import (
	"slices"
	"time"

	"sync-agent/cmd/internal/control"
	"sync-agent/cmd/internal/job"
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
	job     *job.Job
	failure error         // why the job cannot run, or nil
	reader  *state.Reader // its own, so that it never waits for the engine's connections

	finished     entry.Counts // of the runs that have ended since the monitor began
	countedUntil time.Time    // the end of the last of those
	samples      []sample

	progress   progress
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
	status   report.Status
	job      *job.Job
	err      error // why the state could not be read
	failure  error // why the job cannot run
	totals   entry.Counts
	runs     []state.Run
	failures []state.Task
	samples  []sample
	// workDue says that a path is ready to be worked on, as one that settles or waits for a retry is not.
	workDue bool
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
	r := reading{job: t.job, failure: t.failure}
	r.err = t.readState(&r, now)
	if r.err != nil {
		r.status = report.Status{Source: t.job.Wiring.ShownSource(), Destination: t.job.Wiring.Identity.Destination, State: report.Stopped}
	}
	r.status.Job = t.job.Config.Name
	r.totals = t.total(&r)
	r.stalled = t.stalledFor(&r, now)
	t.addSample(&r, now)
	r.samples = t.samples // safe to share, since it is only ever appended to
	return r
}

func (t *tracker) addSample(r *reading, now time.Time) {
	if len(t.samples) > 0 {
		// Readings come from requests too, and at slightly uneven times.
		latest := time.UnixMilli(t.samples[len(t.samples)-1].At)
		if now.Sub(latest).Abs() < sampleInterval*9/10 {
			return
		}
	}
	if len(t.samples) == samplesKept {
		t.samples = t.samples[1:]
	}
	t.samples = append(t.samples, sample{
		At:           now.UnixMilli(),
		Sent:         r.totals.Bytes,
		Files:        r.totals.OK,
		Backlog:      r.status.Backlog,
		BacklogBytes: r.status.BacklogBytes,
	})
}

func (t *tracker) readState(r *reading, now time.Time) (err error) {
	if t.reader == nil {
		t.reader, err = state.OpenReader(t.job.Wiring.StateDir())
		if err != nil {
			return err
		}
	}
	var live *control.Live
	if t.failure == nil {
		live = new(t.job.Live())
	} else {
		defer t.close() // descriptors may be short, and the state may be replaced
	}
	r.status, err = report.NewStatus(t.reader, live, now)
	if err != nil {
		return err
	}
	r.runs, err = t.reader.Runs(runsShown)
	if err != nil {
		return err
	}
	r.failures, err = t.reader.Failures(0, failuresShown)
	if err != nil {
		return err
	}
	due, err := t.reader.Oldest(now, nil, 1)
	r.workDue = len(due) > 0
	return err
}

// total sums the runs, since counters must not fall when a schedule starts the next.
func (t *tracker) total(r *reading) entry.Counts {
	for _, run := range slices.Backward(r.runs) {
		if run.Ended.After(t.countedUntil) {
			t.finished = sum(t.finished, run.Counts)
			t.countedUntil = run.Ended
		}
	}
	current := r.status.Run
	if current == nil || current.Began.Before(t.countedUntil) {
		return t.finished
	}
	return sum(t.finished, current.Counts)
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
