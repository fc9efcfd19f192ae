package job

import (
	"context"
	"time"

	"sync-agent/cmd/internal/control"
	"sync-agent/cmd/internal/record"
	"sync-agent/cmd/internal/schedule"
	"sync-agent/state"
	"sync-agent/syncer"
	"sync-agent/syncer/events"
	"sync-agent/syncer/store/dir"
)

// Job is a wired job that holds its lock and answers on its control socket.
type Job struct {
	*Wiring
	Engine *syncer.Engine
	// Runner makes the engine's passes, with their retries.
	Runner *schedule.Runner
}

// Open takes over the wiring: closing the job closes both.
func (w *Wiring) Open() (*Job, error) {
	open := state.Open
	if w.options.DryRun {
		open = state.OpenCopy
	}
	db, err := open(state.Options{
		Identity: w.Identity, StateDir: w.Agent.StateDir, Name: w.Config.Name,
		Naming: w.Config.NameEncoding, Rules: w.Rules.String(),
	})
	if err != nil {
		return nil, err
	}
	w.closers = append(w.closers, func() { db.Close() })
	if directory, ok := w.Destination.(*dir.Destination); ok {
		if err := directory.Guard(db, w.Config.AcceptDestination); err != nil {
			return nil, err
		}
	}
	settings := w.Config.Engine()
	settings.DryRun = w.options.DryRun
	j := &Job{Wiring: w, Engine: syncer.New(syncer.Options{
		Settings: settings, Source: w.Source, Tree: w.Tree, Filter: w.Filter, Destination: w.Destination,
		State: db, Endpoints: w.Endpoints, Budget: w.Budget, Gates: w.gates, Observer: &w.observer,
	})}
	j.Runner = schedule.New(schedule.Options{TimingSettings: w.Config.TimingSettings, History: db, Pass: j.pass, Note: w.Note})
	if !w.options.DryRun {
		if err := w.keepRecord(); err != nil {
			return nil, err
		}
		server, err := control.Serve(db.Dir(), j)
		if err != nil {
			return nil, err
		}
		w.closers = append(w.closers, func() { server.Close() })
	}
	return j, nil
}

func (w *Wiring) keepRecord() error {
	recorder, err := record.Open(w.Config, w.Note)
	if recorder != nil {
		w.observer = append(w.observer, recorder)
		w.closers = append(w.closers, recorder.Close)
	}
	return err
}

func (j *Job) pass(ctx context.Context, by state.Starter, acceptSource bool) syncer.Summary {
	if acceptSource {
		j.Engine.AcceptSource = true
		defer func() { j.Engine.AcceptSource = j.Config.AcceptSource }()
	}
	return j.Engine.Once(ctx, by)
}

// KeepWindow holds the job's transfers back outside its window, until ctx ends.
// Commands that only look never call it, and so work at any hour.
func (j *Job) KeepWindow(ctx context.Context) {
	j.window.Follow(ctx, j.Config.Shifts(), j.Config.TimeZone.Location(), func(opens time.Time) {
		text := "the window is open"
		if !opens.IsZero() {
			text = "waiting for the window, which opens at " + opens.Format(time.RFC3339)
		}
		j.Note(events.Note{Text: text})
	})
}

func (j *Job) windowOpens() time.Time {
	if !j.window.IsShut() {
		return time.Time{}
	}
	return j.Config.Shifts().Opens(time.Now().In(j.Config.TimeZone.Location()))
}
