// Package job builds, from a job's config, the things that run it.
//
// Wire connects the two ends without a request, a lock or a write, which is all
// that commands need that only look. Open adds the state and the engine.
package job

import (
	"context"
	"fmt"
	"slices"
	"time"

	"sync-agent/configs"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/s3"
	"sync-agent/watcher/filter"
	"sync-agent/watcher/localfs"
)

// Wiring is a job's source and destination.
type Wiring struct {
	Agent  *configs.Config
	Config *configs.Job
	state.Identity

	Rules       Rules
	Filter      *filter.Filter
	Tree        *localfs.Tree // nil unless the source is a directory
	Source      store.Source
	Destination store.Destination // nil if the job has none
	Endpoints   pace.Endpoints
	Budget      *pace.Budget
	// Pause holds back new work and requests while it is shut.
	Pause   *pace.Switch
	Traffic *Traffic
	Page    string // the status page's address; set before Open

	options  Options
	span     entry.Span
	naming   entry.Naming
	window   *pace.Switch
	gates    []pace.Gate
	limits   pace.Limits
	observer observers
	closers  []func()
}

type Options struct {
	// Patient jobs run until they are stopped: by their schedule, or else watching, and waiting out any outage.
	Patient  bool
	DryRun   bool
	Observer events.Observer // may be nil
	Shard    *Shard          // nil for the whole job
}

// Shard is a part of a job, with a state of its own.
type Shard struct {
	Span entry.Span
	// Limit stands in for the job's own, so that it holds from one shard to the next. It may be nil.
	Limit *pace.Limit
}

func Wire(ctx context.Context, agent *configs.Config, config *configs.Job, options Options) (*Wiring, error) {
	w := &Wiring{
		Agent: agent, Config: config, options: options,
		Budget: pace.NewBudget(int64(config.Memory)), Pause: &pace.Switch{}, Traffic: &Traffic{}, window: &pace.Switch{},
	}
	w.gates = []pace.Gate{pace.Switches{w.Pause, w.window}}
	if shard := options.Shard; shard != nil {
		w.span, w.Scope = shard.Span, shard.Span.String()
	}
	w.wireLimits()
	if options.Observer != nil {
		w.observer = observers{options.Observer}
	}
	for _, step := range []func(context.Context) error{w.wireRules, w.wireSource, w.wireDestination} {
		if err := step(ctx); err != nil {
			w.Close()
			return nil, err
		}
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
	config.To, config.Destination = lone.From, []string{lone.Source}
	config.From, config.Source = configs.Location{Kind: configs.List}, "" // which overlaps nothing
	w := &Wiring{Agent: agent, Config: &config, options: options, Traffic: &Traffic{}}
	if err := w.wireDestination(ctx); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

func (w *Wiring) Close() {
	for _, closer := range slices.Backward(w.closers) {
		closer()
	}
	w.closers = nil
}

// StateDir is the folder of this job's state.
func (w *Wiring) StateDir() string { return w.Dir(w.Agent.StateDir) }

func (w *Wiring) wireRules(context.Context) (err error) {
	if w.naming, err = entry.NewNaming(w.Config.NameEncoding); err != nil {
		return err
	}
	if w.Rules, err = rulesOf(w.Agent, w.Config); err == nil {
		w.Filter, w.Tree, err = w.Rules.build()
	}
	if w.Tree != nil {
		w.Tree.Span, w.Tree.Naming = w.span, w.naming
	}
	return err
}

// wireLimits always puts a limit of the job's own first, since that keeps its requests in line.
func (w *Wiring) wireLimits() {
	own, total := w.Config.Limit(), w.Agent.TotalLimit()
	if w.options.Shard != nil {
		own = w.options.Shard.Limit
	}
	if total != nil && own == nil {
		own = pace.NewLimit(pace.LimitOptions{})
	}
	for _, limit := range []*pace.Limit{own, total} {
		if limit != nil {
			w.limits = append(w.limits, limit)
		}
	}
}

// Scheduled reports whether the job runs by the clock, in place of watching.
func (w *Wiring) Scheduled() bool { return w.options.Patient && !w.Config.Schedule.IsZero() }

// newEndpoint makes the pacing of one of the job's ends.
func (w *Wiring) newEndpoint(name string) *pace.Endpoint {
	endpoint := pace.NewEndpoint(w.paceOptions(name))
	w.Endpoints = append(w.Endpoints, endpoint)
	return endpoint
}

func (w *Wiring) paceOptions(name string) pace.Options {
	options := pace.Options{
		Sharers:     len(w.Agent.Jobs),
		Concurrency: int(w.Config.Concurrency), StallTimeout: time.Duration(w.Config.StallTimeout), OutageTimeout: w.outageTimeout(),
		Gates: w.gates, Limits: w.limits, Meters: w.limits.Meters(), Observer: endpointObserver{wiring: w, endpoint: name},
	}
	if w.Source == nil { // then this is the source's own endpoint
		options.Flow = pace.Received
	}
	return options
}

// outageTimeout is zero for a job that watches. A run has to end, so that it can be told of and retried.
func (w *Wiring) outageTimeout() time.Duration {
	if w.options.Patient && !w.Scheduled() {
		return 0
	}
	return time.Duration(w.Config.OutageTimeout)
}

// openBucket fills in the options that say where the bucket is.
func (w *Wiring) openBucket(ctx context.Context, location configs.Location, options s3.Options) (*s3.Bucket, error) {
	options.Remote, options.Bucket, options.Prefix = location.Remote, location.Bucket, location.Prefix
	options.Pace, options.Span = w.newEndpoint(location.String()), w.span
	bucket, err := s3.Open(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", location, err)
	}
	w.closers = append(w.closers, bucket.Close)
	return bucket, nil
}
