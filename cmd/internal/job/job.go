package job

import (
	"context"
	"os"
	"slices"
	"time"

	"sync-agent/cmd/internal/control"
	"sync-agent/cmd/internal/record"
	"sync-agent/cmd/internal/schedule"
	"sync-agent/state"
	"sync-agent/syncer"
)

// Job is a wired job that holds its lock and answers on its control socket.
type Job struct {
	*Wiring
	Engine *syncer.Job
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
	settings := w.Config.Engine()
	settings.DryRun = w.options.DryRun
	j := &Job{Wiring: w, Engine: syncer.New(syncer.Options{
		Settings: settings, Source: w.Source, Tree: w.Tree, Filter: w.Filter, Destination: w.Destination,
		State: db, Links: w.Links, Budget: w.Budget, Gates: w.gates, Observer: &w.observer,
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
		w.Observe(recorder)
		w.closers = append(w.closers, recorder.Close)
	}
	return err
}

// Live is the job's status, as far as only this process knows it.
func (j *Job) Live() control.Live {
	outlook := j.Runner.Outlook()
	return control.Live{
		PID: os.Getpid(), Paused: j.Pause.IsShut(), Run: j.Engine.Live(), Page: j.Page,
		WindowOpens: j.windowOpens(), NextRun: outlook.NextRun, Exhausted: outlook.Exhausted,
	}
}

// Steer carries out a command from the control socket.
func (j *Job) Steer(ctx context.Context, command control.Command) (count int64, err error) {
	if j.Scheduled() && slices.Contains([]control.Command{control.Retry, control.Rescan, control.AcceptSource, control.Wait}, command) {
		return j.runByHand(ctx, command)
	}
	switch command {
	case control.Pause:
		j.Pause.Shut()
		j.observer.Note(syncer.Note{Text: "paused by agent pause; changes are still recorded"})
	case control.Resume:
		j.Pause.Open()
		j.observer.Note(syncer.Note{Text: "resumed by agent resume"})
	case control.Retry:
		return j.Engine.Retry()
	case control.Rescan, control.AcceptSource:
		return 0, j.Engine.Rescan(command == control.AcceptSource)
	case control.ConfirmDeletes:
		return j.Engine.State.ConfirmDeletions(time.Now())
	case control.Wait:
		return 0, j.Engine.Wait(ctx)
	case control.Look:
	}
	return 0, nil
}
