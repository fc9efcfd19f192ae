package monitor

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"sync-agent/cmd/internal/report"
	"sync-agent/state/entry"
	"sync-agent/syncer/health"
)

const metricPrefix = "sync_agent_"

// metricsHandler has a registry of its own, since a reload may open a second monitor before it closes the first.
func (m *Monitor) metricsHandler() http.Handler {
	startTime := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: metricPrefix + "start_time_seconds",
		Help: "When the agent began to listen.",
	})
	startTime.Set(unixSeconds(m.began))
	// This adds go_gc_heap_live_bytes to the collector's usual metrics.
	liveHeap := collectors.GoRuntimeMetricsRule{Matcher: regexp.MustCompile(`^/gc/heap/live:bytes$`)}

	registry := prometheus.NewRegistry()
	registry.MustRegister(
		startTime,
		jobCollector{read: m.read},
		collectors.NewGoCollector(collectors.WithGoCollectorRuntimeMetrics(liveHeap)),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true})
}

// jobCollector reads the jobs at each scrape.
type jobCollector struct {
	read func() []reading
}

// Describe sends nothing, which makes the collector an unchecked one: its metrics come and go with jobs and runs.
func (jobCollector) Describe(chan<- *prometheus.Desc) {}

func (c jobCollector) Collect(out chan<- prometheus.Metric) {
	readings := c.read()
	for i := range readings {
		r := &readings[i]
		// Prometheus keeps the label "job" for itself.
		metrics := jobMetrics{out: out, labels: prometheus.Labels{"job_name": entry.Printable(r.status.Job)}}
		metrics.health(r)
		if r.err != nil {
			continue // zeros would say that all is well
		}
		metrics.state(&r.status)
		metrics.brake(&r.status)
		metrics.totals(r)
		metrics.run(&r.status)
	}
}

// jobMetrics sends the metrics of one job.
type jobMetrics struct {
	out    chan<- prometheus.Metric
	labels prometheus.Labels
}

func (m jobMetrics) health(r *reading) {
	for _, phase := range report.AgentPhases() {
		m.with("state", string(phase)).gauge("state", "1 for the state that the job is in.", oneIf(phase == r.status.State))
	}
	m.gauge("healthy", "0 if the job has stopped or is stuck, as /healthz has it.", oneIf(!r.stuck()))
	m.gauge("stalled_seconds", "How long the job has had work and made no progress.", r.stalled.Round(time.Millisecond).Seconds())
	for _, kind := range health.Kinds() {
		found := slices.ContainsFunc(r.status.Faults, func(fault health.Fault) bool { return fault.Kind == kind })
		m.with("kind", string(kind)).gauge("fault", "1 for each way in which work is not arriving.", oneIf(found))
	}
}

func (m jobMetrics) state(s *report.Status) {
	m.gauge("stored_files", "Files recorded at the destination.", float64(s.Files))
	m.gauge("stored_bytes", "Size of the files recorded at the destination.", float64(s.Bytes))
	m.gauge("backlog_files", "Changes that wait, the failed ones included.", float64(s.Backlog))
	m.gauge("backlog_bytes", "Size of the changes that wait.", float64(s.BacklogBytes))
	m.gauge("oldest_change_age_seconds", "How long the oldest change has waited, failed paths aside.", s.OldestSeconds)
	m.gauge("busy_files", "Files that wait because they keep changing.", float64(s.Busy))
	m.gauge("overdue_files", "Files that have had no current copy for four times maxLag, up to 100.", float64(len(s.Overdue)))
	m.gauge("failed_files", "Paths that have failed and wait for another try.", float64(s.Failed))
	m.gauge("last_scan_timestamp_seconds", "End of the last complete scan of the source, or 0.", unixSeconds(s.LastScan))
	m.gauge("last_audit_timestamp_seconds", "Time of the last audit of the destination, or 0.", unixSeconds(s.LastAudit))
}

func (m jobMetrics) brake(s *report.Status) {
	mass := s.Brake.MassChange
	m.gauge("held_overwrites", "Files that wait for agent confirm-overwrites.", float64(s.OverwritesHeld))
	m.gauge("mass_change", "1 while a mass deletion or overwrite is unconfirmed.", oneIf(mass.Counts().IsAlarming()))
	if s.MassChange != nil && s.MassChange.LastGoodMoment != "" {
		const help = "The last moment before that, also as a label in the form that --at takes."
		m.with("moment", s.MassChange.LastGoodMoment).gauge("last_good_timestamp_seconds", help, unixSeconds(mass.LastGood))
	}
}

func (m jobMetrics) totals(r *reading) {
	m.counter("sent_bytes_total", "Bytes that the destination has acknowledged.", r.totals.Bytes)
	for _, outcome := range outcomes(&r.totals) {
		m.with("status", string(outcome.status)).counter("files_total", "Paths dealt with, by outcome.", outcome.count)
	}
	traffic := r.job.Wiring.Pacing.Traffic
	m.counter("requests_total", "Requests made, retries included.", traffic.Requests.Load())
	for class := range traffic.Errors {
		const help = "Requests that failed or were refused, by how far the error reaches."
		m.with("kind", entry.Class(class).String()).counter("request_errors_total", help, traffic.Errors[class].Load())
	}
}

func (m jobMetrics) run(s *report.Status) {
	if s.Run == nil {
		return
	}
	m.gauge("transfers", "Transfers in flight.", float64(s.Run.InProgress))
	m.gauge("held_deletions", "Deletions that are held; agent status says why.", float64(s.Run.Counts.DeletesHeld))
	watching := s.Run.Watching
	if watching == nil {
		return
	}
	m.gauge("watches", "Directories that are watched.", float64(watching.Watches))
	m.gauge("polled_directories", "Subtrees that are polled because the system refused more watches.", float64(watching.Polled))
	m.counter("watch_overflows_total", "Times that events were lost, and made up for by a scan.", int64(watching.Overflows))
}

// with adds a label.
func (m jobMetrics) with(name, value string) jobMetrics {
	m.labels = maps.Clone(m.labels)
	m.labels[name] = value
	return m
}

func (m jobMetrics) gauge(name, help string, value float64) {
	m.send(name, help, prometheus.GaugeValue, value)
}

func (m jobMetrics) counter(name, help string, value int64) {
	m.send(name, help, prometheus.CounterValue, float64(value))
}

func (m jobMetrics) send(name, help string, kind prometheus.ValueType, value float64) {
	description := prometheus.NewDesc(metricPrefix+name, help, nil, m.labels)
	m.out <- prometheus.MustNewConstMetric(description, kind, value)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func unixSeconds(t time.Time) float64 { return float64(max(t.Unix(), 0)) }
