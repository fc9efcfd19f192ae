package monitor

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"sync-agent/cmd/internal/report"
	"sync-agent/state/entry"
)

// serveMetrics writes Prometheus's text format itself, because the client library
// would add its initialisation, about a millisecond, to every command.
func (m *Monitor) serveMetrics(w http.ResponseWriter, _ *http.Request) {
	e := exposition{byName: map[string]*strings.Builder{}}
	e.add("start_time_seconds", "When the agent began to listen.", unixSeconds(m.began))
	exposeProcess(&e)
	readings := m.read()
	for i := range readings {
		readings[i].expose(&e)
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	for _, family := range e.families {
		_, _ = io.WriteString(w, family.String()) // the scraper may have left
	}
}

func (r *reading) expose(e *exposition) {
	add := func(name, help string, value float64, labels ...label) {
		// Prometheus keeps the label "job" for itself.
		e.add(name, help, value, append(labels, label{"job_name", r.Job})...)
	}
	for _, phase := range report.AgentPhases() {
		add("state", "1 for the state that the job is in.", oneIf(phase == r.State), label{"state", string(phase)})
	}
	add("healthy", "0 if the job has stopped or is stuck, as /healthz has it.", oneIf(!r.stuck()))
	add("stalled_seconds", "How long the job has had work and made no progress.", r.stalled.Round(time.Millisecond).Seconds())
	if r.err != nil {
		return // zeros would say that all is well
	}
	add("stored_files", "Files recorded at the destination.", float64(r.Files))
	add("stored_bytes", "Size of the files recorded at the destination.", float64(r.Bytes))
	add("backlog_files", "Changes that wait, the failed ones included.", float64(r.Backlog))
	add("backlog_bytes", "Size of the changes that wait.", float64(r.BacklogBytes))
	add("oldest_change_age_seconds", "How long the oldest change has waited, failed paths aside.", r.OldestSeconds)
	add("failed_files", "Paths that have failed and wait for another try.", float64(r.Failed))
	add("last_scan_timestamp_seconds", "End of the last complete scan of the source, or 0.", unixSeconds(r.LastScan))
	add("last_audit_timestamp_seconds", "Time of the last audit of the destination, or 0.", unixSeconds(r.LastAudit))
	add("sent_bytes_total", "Bytes that the destination has acknowledged.", float64(r.totals.Bytes))
	for _, outcome := range outcomes(&r.totals) {
		add("files_total", "Paths dealt with, by outcome.", float64(outcome.count), label{"status", string(outcome.status)})
	}
	traffic := r.job.Traffic
	add("requests_total", "Requests made, retries included.", float64(traffic.Requests.Load()))
	for class := range traffic.Errors {
		add("request_errors_total", "Requests that failed or were refused, by how far the error reaches.",
			float64(traffic.Errors[class].Load()), label{"kind", entry.Class(class).String()})
	}
	if r.Run == nil {
		return
	}
	add("transfers", "Transfers in flight.", float64(r.Run.InProgress))
	add("held_deletions", "Deletions that wait for agent confirm-deletes.", float64(r.Run.Counts.DeletesHeld))
	if watching := r.Run.Watching; watching != nil {
		add("watches", "Directories that are watched.", float64(watching.Watches))
		add("polled_directories", "Subtrees that are polled because the system refused more watches.", float64(watching.Polled))
		add("watch_overflows_total", "Times that events were lost, and made up for by a scan.", float64(watching.Overflows))
	}
}

type label struct{ name, value string }

// exposition keeps the samples of a metric together, as the format demands.
type exposition struct {
	families []*strings.Builder
	byName   map[string]*strings.Builder
}

func (e *exposition) add(name, help string, value float64, labels ...label) {
	e.addAs("sync_agent_"+name, help, value, labels...)
}

func (e *exposition) addAs(name, help string, value float64, labels ...label) {
	family := e.byName[name]
	if family == nil {
		kind := "gauge"
		if strings.HasSuffix(name, "_total") {
			kind = "counter"
		}
		family = &strings.Builder{}
		fmt.Fprintf(family, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
		e.families, e.byName[name] = append(e.families, family), family
	}
	pairs := make([]string, len(labels))
	for i, l := range labels {
		// A job's name is printable, so quoting escapes only what the format does: \ and ".
		pairs[i] = l.name + "=" + strconv.QuoteToGraphic(entry.Printable(l.value))
	}
	if len(pairs) > 0 {
		name += "{" + strings.Join(pairs, ",") + "}"
	}
	fmt.Fprintln(family, name, strconv.FormatFloat(value, 'f', -1, 64))
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func unixSeconds(t time.Time) float64 { return float64(max(t.Unix(), 0)) }
