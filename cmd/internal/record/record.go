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

	"sync-agent/configs"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
)

// Recorder is a events.Observer.
type Recorder struct {
	job  *configs.Job
	note func(events.Note)

	mu      sync.Mutex
	outputs []*output
	closed  bool
}

// output is one file of the record.
type output struct {
	format
	path    func(now time.Time) string
	limit   int64 // zero is never rotated
	file    file
	failing bool
}

// Open makes sure that each of the job's records can be written. It returns nil if it has none.
func Open(job *configs.Job, note func(events.Note)) (*Recorder, error) {
	r := &Recorder{job: job, note: note}
	audit, successes := job.OsstransferLogs()
	for _, rotated := range []struct {
		path string
		format
	}{{job.Record, jsonLine}, {job.COSErrorLog, cosError}, {audit, auditLine}, {successes, auditSuccess}} {
		if rotated.path != "" {
			r.outputs = append(r.outputs, &output{format: rotated.format, limit: int64(job.RecordSize), path: func(time.Time) string { return rotated.path }})
		}
	}
	if job.COSResultDir != "" {
		r.outputs = append(r.outputs, &output{format: cosResult, path: job.COSResult})
	}
	if len(r.outputs) == 0 {
		return nil, nil
	}
	for _, o := range r.outputs {
		if _, err := o.file.follow(o.path(r.now())); err != nil {
			r.Close()
			return nil, entry.WithCure(fmt.Errorf("open the record: %w", err), "name a regular file in a folder that this user may write to")
		}
	}
	return r, nil
}

func (r *Recorder) now() time.Time { return time.Now().In(r.job.TimeZone.Location()) }

func (r *Recorder) File(event events.File) {
	if event.Status == entry.InProgress || event.Status == entry.ConditionNotMatch || event.Status == entry.Skip && event.Detail == "" {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	t := transfer{File: &event, job: r.job, time: r.now()}
	for _, o := range r.outputs {
		line := o.format(t)
		if line == nil || r.closed {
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
