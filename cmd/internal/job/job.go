package job

import (
	"context"
	"time"

	"sync-agent/cmd/internal/control"
	"sync-agent/cmd/internal/record"
	"sync-agent/cmd/internal/schedule"
	"sync-agent/cmd/internal/snapshot"
	"sync-agent/configs"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer"
	"sync-agent/syncer/events"
	"sync-agent/syncer/exact"
	"sync-agent/syncer/guard"
	"sync-agent/syncer/health"
)

// Job is a wired job that holds its lock and answers on its control socket.
type Job struct {
	Wiring *Wiring
	Config *configs.Job
	State  *state.DB
	Engine *syncer.Engine
	// Snapshots is what the engine calls around each pass.
	Snapshots *snapshot.Taker
	// Runner makes the engine's passes, with their retries.
	Runner *schedule.Runner

	watch *health.Watch
}

// Open adds the state and the engine. Closing the wiring closes them too.
func (w *Wiring) Open() (*Job, error) {
	w.hintAtOtherPrefix()
	db, err := w.openState()
	if err != nil {
		return nil, err
	}
	if err := w.rememberQuirks(db); err != nil {
		return nil, err
	}
	snapshots := w.newTaker(db)
	engine, err := w.newEngine(db, snapshots)
	if err != nil {
		return nil, err
	}
	j := &Job{Wiring: w, Config: w.Config, State: db, Engine: engine, Snapshots: snapshots}
	j.Runner = schedule.New(schedule.Options{TimingSettings: w.Config.TimingSettings, History: db, Pass: j.pass, Note: w.Note})
	j.watch = j.newWatch()
	if w.options.DryRun || w.options.Exact != nil {
		return j, nil
	}
	if err := w.keepRecord(); err != nil {
		return nil, err
	}
	if w.options.Patient {
		return j, nil // the daemon keeps its socket from one reload to the next
	}
	server := control.NewServer(db.Dir(), j)
	w.onClose(server.Close)
	return j, server.Listen()
}

func (w *Wiring) openState() (*state.DB, error) {
	open := state.Open
	switch {
	case w.options.Exact != nil:
		open = state.OpenBlank
	case w.options.DryRun:
		open = state.OpenCopy
	}
	db, err := open(state.Options{
		Identity: w.Identity,
		StateDir: w.Agent.StateDir,
		Name:     w.Config.Name,
		JobID:    entry.JobID(w.Config.JobID),
		Naming:   w.Config.NameEncoding,
		Mirror:   w.Rules.Mirror,
		Catalog:  w.Catalog() != nil,
		Rules:    w.Rules.String(),

		HeaderChange: w.headerChange,
	})
	if err != nil {
		return nil, err
	}
	w.onClose(func() { db.Close() })
	return db, nil
}

func (w *Wiring) newEngine(db *state.DB, snapshots syncer.Snapshots) (engine *syncer.Engine, err error) {
	if directory := w.ends.directory; directory != nil {
		volumes, err := guard.NewDestination(directory.Tree(), db, w.Config.AcceptDestination)
		if err != nil {
			return nil, err
		}
		directory.Guard(volumes)
		if err := directory.KeepAliases(db); err != nil {
			return nil, err
		}
	}
	if w.options.DryRun {
		snapshots = nil
		w.NoteLiveRead()
	}
	settings := w.Config.Engine()
	settings.DryRun = w.options.DryRun
	settings.Policy.Sharded = w.ends.span != entry.Span{}
	settings.Policy.Headers = w.headers
	settings.Policy.Reversals, err = w.findReversals(db)
	if err != nil {
		return nil, err
	}
	settings.Policy.Refilling, err = w.isRefilling(db)
	if err != nil {
		return nil, err
	}
	var inPlace *exact.Run
	if plan := w.options.Exact; plan != nil {
		inPlace = plan.NewRun(w.ends.restore, w.ends.directory.Tree(), w.options.DryRun)
	}
	return syncer.New(syncer.Options{
		Settings:    settings,
		Source:      w.Source,
		Tree:        w.Tree,
		Snapshots:   snapshots,
		Filter:      w.Filter,
		Destination: w.Destination,
		Catalog:     w.ends.catalog,
		Restore:     w.ends.restore,
		Exact:       inPlace,
		Rehearsal:   w.rehearsal(),
		State:       db,
		Endpoints:   w.Pacing.Endpoints,
		Budget:      w.Pacing.Budget,
		Gates:       w.Pacing.gates(),
		Observer:    w.observers,
	}), nil
}

func (w *Wiring) keepRecord() error {
	recorder, err := record.Open(w.Config, w.Note)
	if recorder != nil {
		w.observers.add(recorder)
		w.onClose(recorder.Close)
	}
	return err
}

func (j *Job) pass(ctx context.Context, by state.Starter, acceptSource bool) syncer.Summary {
	return j.Engine.Once(ctx, syncer.Pass{By: by, AcceptSource: acceptSource})
}

// KeepWindow holds the job's transfers back outside its window, until ctx ends.
// Commands that only look never call it, and so work at any hour.
func (j *Job) KeepWindow(ctx context.Context) {
	j.Wiring.Pacing.window.Follow(ctx, j.Config.Shifts(), j.Config.TimeZone.Location(), func(opens time.Time) {
		text := "the window is open"
		if !opens.IsZero() {
			text = "waiting for the window, which opens at " + opens.Format(time.RFC3339)
		}
		j.Wiring.Note(events.Note{Text: text})
	})
}

func (j *Job) windowOpens() time.Time {
	if !j.Wiring.Pacing.window.IsShut() {
		return time.Time{}
	}
	return j.Config.Shifts().Opens(time.Now().In(j.Config.TimeZone.Location()))
}
