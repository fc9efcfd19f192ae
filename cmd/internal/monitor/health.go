package monitor

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"sync-agent/cmd/internal/report"
)

// stallsTolerated is the patience of the health check, in a job's stallTimeout:
// enough for a few requests to be cut and tried again.
const stallsTolerated = 5

// mark changes whenever a job gets anything done.
type mark struct{ paths, bytes, answers int64 }

// stalledFor is zero while a job gets on, and while it has nothing to do or no leave to do it.
func (t *tracker) stalledFor(r *reading, due bool, now time.Time) time.Duration {
	before := t.mark
	t.mark.paths, t.mark.bytes = r.totals.Found-r.totals.Fail+r.totals.Deleted, r.totals.Bytes
	// Before any transfer, the listing of a large destination is all that shows.
	if r.Run != nil && r.Run.InProgress == 0 {
		t.mark.answers = t.Traffic.Requests.Load()
		for class := range t.Traffic.Errors {
			t.mark.answers -= t.Traffic.Errors[class].Load()
		}
	}
	switch r.State {
	case report.Stopped, report.Blocked:
	case report.Scanning, report.Syncing:
		if !due || t.mark != before || t.Endpoints.Crawling(t.progressed) {
			t.progressed = now
		}
	default:
		if r.lastError() == "" || r.State == report.Paused {
			t.progressed = now
		}
	}
	return now.Sub(t.progressed)
}

// lastError is why the last run ended early, unless another is under way.
func (r *reading) lastError() string {
	if r.LastRun == nil {
		return ""
	}
	return r.LastRun.Error
}

func (r *reading) stuck() bool {
	patience := stallsTolerated * cmp.Or(time.Duration(r.job.Config.StallTimeout), time.Minute)
	return r.State == report.Stopped || r.stalled > patience
}

// serveHealth gives no causes, as those can name files.
func (m *Monitor) serveHealth(w http.ResponseWriter, _ *http.Request) {
	readings := m.read()
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	if len(readings) == 0 || slices.ContainsFunc(readings, func(r reading) bool { return r.stuck() }) {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	for i := range readings {
		if r := &readings[i]; r.stuck() {
			fmt.Fprintf(w, "%s: stuck (%s); no progress for %s; see agent status\n", r.Job, r.State, r.stalled.Round(time.Second))
		} else {
			fmt.Fprintf(w, "%s: ok (%s)\n", r.Job, r.State)
		}
	}
}
