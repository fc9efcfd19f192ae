// Package job builds, from a job's config, the things that run it.
//
// Wire connects the two ends without a request, a lock or a write, which is all
// that commands need that only look. Open adds the state and the engine.
package job

import (
	"context"
	"slices"

	"sync-agent/configs"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
	"sync-agent/syncer/events"
	"sync-agent/syncer/exact"
	"sync-agent/syncer/headers"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/watcher/filter"
	"sync-agent/watcher/localfs"
)

// Wiring is a job's source and destination.
type Wiring struct {
	Agent       *configs.Config
	Config      *configs.Job
	Identity    state.Identity
	Rules       Rules
	Filter      *filter.Filter
	Tree        *localfs.Tree // nil unless the source is a directory
	Source      store.Source
	Destination store.Destination // nil if the job has none
	Pacing      *Pacing
	Page        string // the status page's address; set before Open

	options   Options
	ends      ends
	headers   *headers.Rules
	observers *observers
	closers   []func()
}

type Options struct {
	// Patient jobs run until they are stopped: by their schedule, or else watching, and waiting out any outage.
	Patient  bool
	DryRun   bool
	Observer events.Observer // may be nil
	Choice   catalog.Choice  // of a bucket that goes to a directory
	Shard    *Shard          // nil for the whole job
	Forecast *store.Forecast // set for a plan
	Exact    *exact.Plan     // set for a run of an exact restore, which has a throwaway state
}

// Shard is a part of a job, with a state of its own.
type Shard struct {
	Span entry.Span
	// Limit stands in for the job's own, so that it holds from one shard to the next. It may be nil.
	Limit *pace.Limit
}

func Wire(ctx context.Context, agent *configs.Config, config *configs.Job, options Options) (*Wiring, error) {
	w, err := newWiring(agent, config, options)
	if err != nil {
		return nil, err
	}
	if err := w.wire(ctx); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// WireDestination takes the one location of a job that was given alone for its
// destination. The wiring has no source.
func WireDestination(ctx context.Context, agent *configs.Config, lone *configs.Job, options Options) (*Wiring, error) {
	if lone.From.Kind == configs.List {
		return nil, entry.Refusal("a list of URLs cannot be a destination", "give DEST after it")
	}
	config := *lone
	config.To = lone.From
	config.Destination = []string{lone.Source}
	config.From = configs.Location{Kind: configs.List} // which overlaps nothing
	config.Source = ""
	w, err := newWiring(agent, &config, options)
	if err != nil {
		return nil, err
	}
	if err := w.wireDestination(ctx); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

func newWiring(agent *configs.Config, config *configs.Job, options Options) (w *Wiring, err error) {
	w = &Wiring{Agent: agent, Config: config, options: options, observers: &observers{}}
	if options.Observer != nil {
		w.observers.add(options.Observer)
	}
	if shard := options.Shard; shard != nil {
		w.ends.span = shard.Span
		w.Identity.Scope = shard.Span.String()
	}
	w.Pacing = w.newPacing()
	w.ends.naming, err = entry.NewNaming(config.NameEncoding)
	return w, err
}

func (w *Wiring) wire(ctx context.Context) (err error) {
	if err := w.checkSnapshots(); err != nil {
		return err
	}
	w.Rules, err = rulesOf(w.Agent, w.Config)
	if err != nil {
		return err
	}
	w.Filter, w.Tree, err = w.Rules.build()
	if err != nil {
		return err
	}
	if w.Tree != nil {
		w.Tree.Span = w.ends.span
		w.Tree.Naming = w.ends.naming
	}
	if err := w.wireSource(ctx); err != nil {
		return err
	}
	if err := w.wireDestination(ctx); err != nil {
		return err
	}
	if err := w.wireHeaders(); err != nil {
		return err
	}
	if w.Tree != nil {
		w.Tree.CheckTop = w.checkTop
		w.Identity = w.identityAsGiven()
	}
	return nil
}

func (w *Wiring) onClose(closer func()) { w.closers = append(w.closers, closer) }

func (w *Wiring) Close() {
	for _, closer := range slices.Backward(w.closers) {
		closer()
	}
	w.closers = nil
}

// StateDir is the folder of this job's state.
func (w *Wiring) StateDir() string { return w.Identity.Dir(w.Agent.StateDir) }

// Scheduled reports whether the job runs by the clock, in place of watching.
func (w *Wiring) Scheduled() bool { return w.options.Patient && !w.Config.Schedule.IsZero() }

// Note tells the job's listeners of news that does not come from its engine.
func (w *Wiring) Note(note events.Note) { w.observers.Note(note) }
