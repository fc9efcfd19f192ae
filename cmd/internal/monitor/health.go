package monitor

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"sync-agent/cmd/internal/report"
)

// stallsTolerated is the limit of the health check, in multiples of a job's stallTimeout:
// enough for a few requests to be cut and tried again.
const stallsTolerated = 5

// progress changes whenever a job gets anything done.
type progress struct{ paths, bytes, replies int64 }

// stalledFor is zero while a job makes progress, has nothing to do, or is paused or waiting.
func (t *tracker) stalledFor(r *reading, now time.Time) time.Duration {
	advanced := t.noteProgress(r)
	var healthy bool
	switch r.status.State {
	case report.Stopped, report.Blocked:
		healthy = false
	case report.Scanning, report.Syncing:
		healthy = !r.workDue || advanced || t.job.Wiring.Pacing.Endpoints.Crawling(t.progressed)
	case report.Paused:
		healthy = true
	default:
		healthy = r.lastError() == ""
	}
	if healthy {
		t.progressed = now
	}
	return now.Sub(t.progressed)
}

// noteProgress reports whether there was any since the last reading.
func (t *tracker) noteProgress(r *reading) bool {
	before := t.progress
	t.progress.paths = r.totals.Found - r.totals.Fail + r.totals.Deleted
	t.progress.bytes = r.totals.Bytes
	// While nothing is transferred, replies are the only sign that a large destination is being listed.
	if r.status.Run != nil && r.status.Run.InProgress == 0 {
		traffic := t.job.Wiring.Pacing.Traffic
		t.progress.replies = traffic.Requests.Load()
		for class := range traffic.Errors {
			t.progress.replies -= traffic.Errors[class].Load()
		}
	}
	return t.progress != before
}

// lastError is why the last run ended early, unless another is under way.
func (r *reading) lastError() string {
	if r.status.LastRun == nil {
		return ""
	}
	return r.status.LastRun.Error
}

// stuck is also true of a job that gets some of its work done, and not the rest.
func (r *reading) stuck() bool { return r.halted() || r.mountHangs() || len(r.status.Faults) > 0 }

// mountHangs needs no limit of its own, since the mount has had its time already.
func (r *reading) mountHangs() bool {
	return r.status.State == report.Blocked && r.status.Run.MountHangs
}

func (r *reading) halted() bool {
	limit := stallsTolerated * cmp.Or(time.Duration(r.job.Config.StallTimeout), time.Minute)
	return r.status.State == report.Stopped || r.stalled > limit
}

// serveHealth gives no causes, as those can name files.
func (m *Monitor) serveHealth(w http.ResponseWriter, _ *http.Request) {
	readings := m.read()
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	if len(readings) == 0 || slices.ContainsFunc(readings, func(r reading) bool { return r.stuck() }) {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	for i := range readings {
		r := &readings[i]
		switch {
		case r.mountHangs():
			fmt.Fprintf(w, "%s: stuck (%s); a mount does not answer; see agent status\n", r.status.Job, r.status.State)
		case r.halted():
			fmt.Fprintf(w, "%s: stuck (%s); no progress for %s; see agent status\n",
				r.status.Job, r.status.State, r.stalled.Round(time.Second))
		case r.stuck():
			fmt.Fprintf(w, "%s: stuck (%s); %s; see agent status\n", r.status.Job, r.status.State, r.status.Faults[0].Kind)
		default:
			fmt.Fprintf(w, "%s: ok (%s)\n", r.status.Job, r.status.State)
		}
	}
}
