package syncer

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/audit"
	"sync-agent/syncer/catalog"
	"sync-agent/syncer/events"
	"sync-agent/syncer/follow"
	"sync-agent/syncer/guard"
	"sync-agent/syncer/identity"
	"sync-agent/syncer/queue"
	"sync-agent/syncer/reconcile"
	"sync-agent/syncer/scan"
	"sync-agent/syncer/store"
	"sync-agent/syncer/transfer"
	"sync-agent/syncer/worker"
)

// run is the parts of one run.
type run struct {
	opts       Options
	job        state.Job // as it was at the start
	tracker    *events.Tracker
	guard      *guard.Source
	deletions  *guard.Deletions
	overwrites *guard.Overwrites
	scanner    *scan.Scanner
	auditor    *audit.Auditor
	keeper     *catalog.Keeper // nil unless the destination can have a catalog
	workers    *worker.Run
	follower   *follow.Follower // nil in a one-off run
	foreseen   foreseenCatalog
}

// Summary is the result of a run.
type Summary struct {
	state.Run
	// Started is false if the run could not get as far as looking at any file.
	Started bool
	// Alarms tell of the mass changes that somebody must look at.
	Alarms []string
	Err    error
}

func failedToStart(by state.Starter, err error) Summary {
	now := time.Now()
	return Summary{Run: state.Run{StartedBy: by, Began: now, Ended: now}, Err: err}
}

func newRun(opts Options, schedule queue.Schedule) (r *run, err error) {
	r = &run{opts: opts, tracker: events.NewTracker(opts.Observer)}
	r.job, err = opts.State.Job()
	if err != nil {
		return nil, err
	}
	r.opts.Settings.Policy.Brake = !opts.Settings.MaxOverwrites.Off
	r.overwrites = &guard.Overwrites{State: opts.State, Destination: opts.Destination, Cap: opts.Settings.MaxOverwrites, Began: time.Now()}
	r.guard, err = r.newGuard(schedule)
	if err != nil {
		return nil, err
	}
	r.scanner, err = r.newScanner(schedule)
	if err != nil {
		return nil, err
	}
	denials := events.NewDenials(r.tracker)
	reconciler, err := r.newReconciler(schedule, denials)
	if err != nil {
		return nil, err
	}
	settings := &opts.Settings
	r.deletions = &guard.Deletions{State: opts.State, Source: r.guard, Tracker: r.tracker, Cap: settings.MaxDeletes}
	r.auditor = &audit.Auditor{
		State:       opts.State,
		Destination: opts.Destination,
		Endpoints:   opts.Endpoints,
		Tracker:     r.tracker,
		Denials:     denials,
		Interval:    settings.AuditInterval,
	}
	if err := r.wireCatalog(schedule); err != nil {
		return nil, err
	}
	r.workers = &worker.Run{
		Reconciler:   reconciler,
		Tracker:      r.tracker,
		Schedule:     schedule,
		Gates:        opts.Gates,
		Began:        time.Now(),
		Settle:       settings.Policy.Settle,
		OverdueAfter: settings.Policy.Overdue(),
		JustListed:   r.followsListing,
	}
	if opts.Exact != nil {
		r.workers.Concluded = opts.Exact.Concluded
	}
	return r, nil
}

// followsListing reports whether a path that was noticed then came from the first scan
// of a job's first run, which begins with a listing of the destination.
func (r *run) followsListing(noticed time.Time) bool {
	return r.job.Audited.IsZero() && r.scanner.InFirstScan(noticed)
}

func (r *run) newGuard(schedule queue.Schedule) (*guard.Source, error) {
	options := guard.SourceOptions{
		Tree:        r.opts.Tree,
		State:       r.opts.State,
		Tracker:     r.tracker,
		Accept:      r.opts.Settings.AcceptSource,
		AllowRemade: !schedule.Continuous && !r.opts.Settings.Policy.Mirror,
		FirstTop:    r.job.Source,
		AcceptCure:  "run once with -D acceptSource=true",
	}
	if schedule.Continuous {
		options.AcceptCure = "run agent rescan --accept-source"
	}
	return guard.NewSource(options)
}

func (r *run) newScanner(schedule queue.Schedule) (*scan.Scanner, error) {
	policy := &r.opts.Settings.Policy
	indexed, err := r.opts.State.HasDir(entry.Root)
	return &scan.Scanner{
		Source:   r.opts.Source,
		Filter:   r.opts.Filter,
		State:    r.opts.State,
		Guard:    r.guard,
		Tracker:  r.tracker,
		Schedule: schedule,
		Settings: scan.Settings{
			MinAge:      policy.MinAge,
			Mirror:      policy.Mirror,
			QueuesYoung: r.waitsForYoung(),
			Resend:      policy.Resend,
			Brake:       policy.Brakes() && r.opts.Source.Traits().Hierarchical,
			Rate:        r.opts.Settings.ScanRate,
		},
		AtStart: scan.AtStart{IndexEmpty: !indexed},
	}, err
}

func (r *run) newReconciler(schedule queue.Schedule, denials *events.Denials) (*reconcile.Reconciler, error) {
	opts := &r.opts
	mover, err := transfer.New(transfer.Options{
		Settings:    opts.Settings.Transfer,
		Destination: opts.Destination,
		Journal:     opts.State,
		Endpoints:   opts.Endpoints,
		Budget:      opts.Budget,
		Denials:     denials,
		Tracker:     r.tracker,
	})
	if err != nil {
		return nil, err
	}
	reconciler := &reconcile.Reconciler{
		Source:      opts.Source,
		Filter:      opts.Filter,
		Guard:       r.guard,
		Brake:       r.overwrites,
		Destination: opts.Destination,
		Index:       opts.State,
		Comparer:    &identity.Comparer{Destination: opts.Destination, Traits: opts.Destination.Traits(), Budget: opts.Budget},
		Mover:       mover,
		Tracker:     r.tracker,
		Denials:     denials,
		Policy:      opts.Settings.Policy,
		Began:       time.Now(),
		Job: reconcile.Job{
			Identity: identity.Job{ID: r.job.ID, FirstID: r.job.FirstID, Sibling: r.job.SiblingID(), Upgraded: r.job.Upgraded},
			Secret:   r.job.Secret,
		},
	}
	if opts.Exact != nil {
		reconciler.Job.InPlace = opts.Exact
	}
	if opts.Catalog != nil {
		reconciler.Job.HasEnded = (&catalog.Retirements{Settings: opts.Catalog}).Has
	}
	reconciler.Policy.Catalog = r.keepsCatalog()
	if !schedule.Continuous { // a one-off run waits for no file to go quiet
		reconciler.Policy.Settle = 0
		reconciler.Policy.MaxLag = 0
	}
	if opts.Settings.DryRun {
		reconciler.Mover = transfer.NewDryRun(mover, opts.Rehearsal)
	}
	return reconciler, nil
}

// execute keeps the run's row in the history around its preflight and its body.
func (e *Engine) execute(ctx context.Context, r *run, by state.Starter, preflight, body func(context.Context) error) Summary {
	summary := Summary{Run: state.Run{StartedBy: by, Began: r.workers.Began}}
	id, err := e.opts.State.BeginRun(by, summary.Began)
	if err != nil {
		return failedToStart(by, err)
	}
	summary.ID = id
	e.current.Store(r)
	defer e.current.Store(nil)

	summary.Err = preflight(ctx)
	if summary.Err == nil {
		summary.Started = true
		summary.Err = body(ctx)
	}
	if summary.Started && r.follower == nil {
		alarms, err := r.tellOfAlarms(nil)
		summary.Alarms = TextsOf(alarms)
		summary.Err = cmp.Or(summary.Err, err)
	}

	progress := r.tracker.Progress()
	summary.Ended = time.Now()
	summary.Counts = progress.Counts
	if r.follower == nil {
		summary.Counts.Count(entry.Pending, progress.Outstanding)
	}
	summary.Err = r.causeOfEnd(ctx, summary.Err)
	if summary.Err != nil {
		summary.Error = entry.Explain(summary.Err)
	}
	if err := e.opts.State.EndRun(summary.Run); summary.Err == nil {
		summary.Err = err
	}
	return summary
}

// causeOfEnd puts the reason for a stop in the place of whichever error it has led to.
func (r *run) causeOfEnd(ctx context.Context, err error) error {
	switch {
	case ctx.Err() == nil || err == nil:
		return err
	case r.follower != nil:
		return nil // that is how a daemon is meant to end
	}
	return context.Cause(ctx)
}

// checkEnds turns a wrong source, bucket or key into one quick error.
func (r *run) checkEnds(ctx context.Context, mayBeEmpty bool) error {
	if err := r.checkSource(ctx, mayBeEmpty); err != nil {
		return err
	}
	return r.opts.Destination.Check(ctx)
}

func (r *run) checkSource(ctx context.Context, mayBeEmpty bool) error {
	if err := r.guard.Check(entry.Root); err != nil {
		return err
	}
	err := r.opts.Source.Check(ctx)
	if mayBeEmpty && errors.Is(err, store.ErrEmpty) {
		return nil
	}
	return err
}

// tellOfUnmatchedPatterns is for the end of a full scan. Such a pattern may be a typo that lets files through.
func (r *run) tellOfUnmatchedPatterns() {
	if idle := r.opts.Filter.Unmatched(); len(idle) > 0 {
		r.tracker.Note(events.Info, "patterns that matched nothing: %s", strings.Join(idle[:min(len(idle), 10)], ", "))
	}
}

// parkLeftovers puts off what earlier runs have left in the queue until the first scan has ended.
func (r *run) parkLeftovers() error {
	db := r.opts.State
	if err := db.Park(); err != nil {
		return err
	}
	r.workers.LastLeftover = db.Change()
	leftovers, err := db.AnyQueued(entry.Root, true)
	r.workers.HasLeftovers = leftovers
	r.scanner.AtStart.QueueEmpty = !leftovers
	return err
}

func (r *run) newDispatcher(handler queue.Handler) *queue.Dispatcher {
	return queue.NewDispatcher(queue.Options{
		State:    r.opts.State,
		Handler:  handler,
		Schedule: r.workers.Schedule,
		Workers:  func() int { return r.opts.Endpoints.Workers(0) },

		FewDescriptors: r.opts.Endpoints.FewDescriptors(),
	})
}
