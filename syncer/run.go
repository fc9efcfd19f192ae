package syncer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/syncer/transfer"
	"sync-agent/syncer/verify"
)

// run is what one-off runs and the daemon share.
type run struct {
	*Engine
	daemon     *daemon // nil in a one-off run
	mover      *transfer.Mover
	limits     store.Limits
	dispatcher *dispatcher
	volumes    *volumes
	tally      tally
	claims     sync.Map // entry.Key to the entry.Path that is being written there

	began     time.Time
	atStart   state.Job
	uploads   sync.Map // the entry.Paths that may have a checkpoint
	warned    sync.Map // the transfer.Checks that have been reported
	indexed   bool     // there were records at the start
	resendAll bool
	leftovers bool        // the queue had rows at the start
	blind     atomic.Bool // the credentials cannot look at the destination
	lastPass  atomic.Bool // a one-off run has done its deletions
	scanning  atomic.Bool
	diskFull  atomic.Pointer[error]
}

func (r *run) oneOff() bool { return r.daemon == nil }

// firstPass is a one-off run that began with no records, and so has none to look up.
func (r *run) firstPass() bool { return r.oneOff() && !r.indexed }

// Summary is the result of a run.
type Summary struct {
	state.Run
	// Started is false if the run could not get as far as looking at any file.
	Started bool
	Err     error
}

// execute keeps the run's history row around its body.
func (e *Engine) execute(ctx context.Context, by state.Starter, d *daemon, body func(*run) error) Summary {
	summary := Summary{Run: state.Run{StartedBy: by, Began: time.Now()}}
	r, err := e.newRun(d)
	if err == nil {
		summary.ID, err = e.State.BeginRun(by, summary.Began)
	}
	if err != nil {
		summary.Ended, summary.Err = time.Now(), err
		return summary
	}
	r.resendAll = e.Resend && by != state.ByRetry // what is left to send again is in the queue
	e.current.Store(r)
	defer e.current.Store(nil)
	if summary.Err = r.preflight(ctx); summary.Err == nil {
		summary.Started = true
		summary.Err = body(r)
	}
	progress := r.tally.progress()
	summary.Ended, summary.Counts = time.Now(), progress.Counts
	if d == nil {
		summary.Counts.Count(entry.Pending, progress.Outstanding)
	}
	if summary.Err != nil && (d == nil || ctx.Err() == nil) {
		summary.Error = entry.Explain(summary.Err)
	}
	if err := e.State.EndRun(summary.Run); summary.Err == nil {
		summary.Err = err
	}
	return summary
}

func (e *Engine) newRun(d *daemon) (r *run, err error) {
	r = &run{Engine: e, daemon: d, began: time.Now(), limits: e.Destination.Limits()}
	if d != nil {
		d.run = r
	}
	r.tally.flights, r.tally.lastAdvance = map[*flight]struct{}{}, time.Now()
	if r.atStart, err = e.State.Job(); err != nil {
		return nil, err
	}
	if r.indexed, err = e.State.HasDir(entry.Root); err != nil {
		return nil, err
	}
	if r.volumes, err = loadVolumes(r); err != nil {
		return nil, err
	}
	paths, err := e.State.UploadPaths()
	for _, path := range paths {
		r.uploads.Store(path, true)
	}
	r.dispatcher = newDispatcher(r)
	r.mover = transfer.New(transfer.Options{
		Settings: e.Settings.Settings, Destination: e.Destination, Journal: e.State,
		Writer: r.atStart.Writer, Endpoints: e.Endpoints, Budget: e.Budget, Unchecked: r.unchecked,
	})
	return r, err
}

// preflight turns a wrong source, bucket or key into one quick error. A daemon
// whose job has worked before takes them for an outage instead, and waits.
func (r *run) preflight(ctx context.Context) error {
	if !r.oneOff() && !r.atStart.Scanned.IsZero() {
		return nil
	}
	if err := r.volumes.check(entry.Root); err != nil {
		return err
	}
	err := r.Source.Check(ctx)
	if err == nil || errors.Is(err, store.ErrEmpty) && (r.indexed || !r.oneOff()) {
		err = r.Destination.Check(ctx)
	}
	if !r.oneOff() && errors.Is(err, pace.ErrUnreachable) {
		return nil // the network may come up after the agent
	}
	return err
}

const checkListing transfer.Check = "list the destination, to find what is there already or has gone missing"

func (r *run) unchecked(check transfer.Check) {
	if check == checkListing || check == transfer.CheckOccupant {
		r.blind.Store(true)
	}
	if _, told := r.warned.LoadOrStore(check, true); !told {
		r.note(events.Warning, "these credentials could not %s", check)
	}
}

// checkRecord makes sure that the index can be trusted: by a full audit if one is
// due, or if a spot check finds anything amiss. After an outage, that check leaves out
// what has been stored since, which would be there even in a bucket made anew.
func (r *run) checkRecord(ctx context.Context, audited, outage time.Time) error {
	due := r.Destination.Traits().Hierarchical || audited.IsZero() || r.AuditInterval > 0 && time.Since(audited).Abs() >= r.AuditInterval
	if !due {
		sound, err := verify.SpotCheck(ctx, r.State.Reader, r.Destination, outage)
		if errors.Is(err, store.ErrDenied) {
			r.unchecked(transfer.CheckOccupant)
		}
		if sound {
			return endingRun(ctx, err)
		}
	}
	doubted, err := verify.Audit(ctx, r.State, r.Destination)
	if errors.Is(err, store.ErrDenied) {
		r.unchecked(checkListing)
		return nil
	}
	if doubted > 0 {
		r.note(events.Warning, "%d recorded objects are missing or changed at the destination, and are checked again", doubted)
		r.dispatcher.wake()
	}
	if err != nil {
		return fmt.Errorf("audit the destination: %w", err)
	}
	return nil
}

// scanAll lists the whole source, and then lets through what earlier runs left.
func (r *run) scanAll(ctx context.Context, counted bool) error {
	r.scanning.Store(true)
	defer r.scanning.Store(false)
	if err := r.scan(ctx, entry.Scope{Dir: entry.Root}, &diff{counted: counted}); err != nil {
		return err
	}
	if err := r.volumes.refresh(); err != nil {
		return err
	}
	for top, cause := range r.volumes.absentees() {
		if err := r.failUnread(top, cause, counted); err != nil {
			return err
		}
	}
	defer r.dispatcher.wake()
	if r.volumes.awayAt(entry.Root) != nil {
		return nil
	}
	return cmp.Or(r.State.Unpark(), r.State.MarkScanned(time.Now()))
}

// report counts an event and passes it on. Directories are news only when they fail.
func (r *run) report(event *events.File) {
	if !event.Path.IsDir() || event.Status == entry.Fail || event.Status == entry.ConditionNotMatch {
		if !event.Repeated {
			r.tally.count(event)
		}
		r.Observer.File(*event)
	}
}

// endingRun keeps only an error that must end the run.
func endingRun(ctx context.Context, err error) error {
	if err != nil && (ctx.Err() != nil || entry.ClassOf(err) == entry.ThisEndpoint) {
		return err
	}
	return nil
}
