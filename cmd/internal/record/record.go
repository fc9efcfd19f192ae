// Package record writes down each finished and failed transfer, as JSON lines and
// in the formats of the tools that the agent replaces.
//
// It only listens to the engine's events, so an ok is written once it is committed.
// Names pass through a JSON encoder or entry.Printable: none can forge a line or a
// column. A record that cannot be written is a warning and stops no transfer.
package record

import (
	"fmt"
	"sync"
	"time"

	"sync-agent/cmd/internal/report"
	"sync-agent/configs"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
)

// Recorder is an events.Observer.
type Recorder struct {
	job  *configs.Job
	note func(events.Note)

	mu      sync.Mutex
	outputs []*output
	closed  bool
}

// output is one file of the record.
type output struct {
	format  format
	path    func(now time.Time) string
	limit   int64 // zero is never rotated
	file    file
	failing bool
}

// Open makes sure that each of the job's records can be written. It returns nil if it has none.
func Open(job *configs.Job, note func(events.Note)) (*Recorder, error) {
	r := &Recorder{job: job, note: note, outputs: outputsOf(job)}
	if len(r.outputs) == 0 {
		return nil, nil
	}
	for _, o := range r.outputs {
		if _, err := o.file.openCurrent(o.path(r.now())); err != nil {
			r.Close()
			return nil, entry.WithCure(fmt.Errorf("open the record: %w", err),
				"name a regular file in a folder that this user may write to")
		}
	}
	return r, nil
}

func outputsOf(job *configs.Job) []*output {
	var outputs []*output
	addRotated := func(path string, format format) {
		if path != "" {
			fixedPath := func(time.Time) string { return path }
			outputs = append(outputs, &output{format: format, path: fixedPath, limit: int64(job.RecordSize)})
		}
	}
	audit, successes := job.OsstransferLogs()
	addRotated(job.Record, jsonLine)
	addRotated(job.COSErrorLog, cosError)
	addRotated(audit, auditLine)
	addRotated(successes, auditSuccess)
	if job.COSResultDir != "" {
		outputs = append(outputs, &output{format: cosResult, path: job.COSResult})
	}
	return outputs
}

func (r *Recorder) now() time.Time { return time.Now().In(r.job.TimeZone.Location()) }

func (r *Recorder) File(event events.File) {
	if report.Routine(&event) {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return
	}
	t := transfer{event: &event, job: r.job, time: r.now()}
	for _, o := range r.outputs {
		line := o.format(t)
		if line == nil {
			continue
		}
		err := o.file.append(o.path(t.time), line, o.limit)
		if err != nil && !o.failing {
			r.note(events.Note{Kind: events.Warning, Text: "the record may lack lines from here on: " + entry.Explain(err)})
		}
		o.failing = err != nil
	}
}

func (r *Recorder) Note(events.Note) {}

func (r *Recorder) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	for _, o := range r.outputs {
		o.file.close()
	}
}
