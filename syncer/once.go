package syncer

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/guard"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/queue"
	"sync-agent/syncer/scan"
	"sync-agent/syncer/store"
	"sync-agent/syncer/verify"
	"sync-agent/syncer/worker"
)

// Pass is what sets one one-off run apart from the job's others.
type Pass struct {
	By           state.Starter
	AcceptSource bool
	// Repair, if set, limits the run to paths that a verification has found wrong. They are
	// sent again whatever is recorded, and nothing is deleted.
	Repair *verify.Selection
	// MendCatalog holds the catalog against the state first. Only what has changed is sent, and nothing is deleted.
	MendCatalog bool
	// Ruling, if set, is a fleet's on what the shard's last pass has found. Nothing is scanned.
	Ruling *guard.Ruling
}

// Once makes one pass over the source. Transfers begin while it still scans.
func (e *Engine) Once(ctx context.Context, pass Pass) Summary {
	opts := pass.apply(e.opts)
	ahead := &store.Ahead{Destination: opts.Destination}
	opts.Destination = ahead
	r, err := newRun(opts, queue.Schedule{})
	if err != nil {
		return failedToStart(pass.By, err)
	}
	if pass.By == state.ByRetry {
		r.scanner.Settings.Resend = false // what is left to send again is in the queue
	}
	if isShard(&r.job) && r.opts.Settings.Policy.Mirror && pass.By != state.ByRetry && pass.Ruling == nil {
		r.job.Audited = time.Time{} // another worker may have had the shard meanwhile, and deleted recorded objects
	}
	firstPass := r.scanner.AtStart.IndexEmpty
	handler := &worker.OneOff{Run: r.workers, Mirror: r.opts.Settings.Policy.Mirror, LeavesOverwrites: isShard(&r.job)}
	if pass.Repair != nil {
		handler.Only = pass.Repair.Has
	}
	if restore := opts.Restore; restore != nil && restore.Choice.File != "" {
		// The state is that of the file's folder, whose other files may have been restored, and edited since.
		handler.Only = func(path entry.Path) (bool, error) { return restore.IsChosenFile(ctx, path) }
	}
	once := &oneOffRun{run: r, handler: handler, dispatcher: r.newDispatcher(handler), mendsCatalog: pass.MendCatalog, ruling: pass.Ruling}
	var releaseSnapshot func()
	defer func() {
		if releaseSnapshot != nil {
			releaseSnapshot()
		}
	}()
	preflight := func(ctx context.Context) error {
		// A first run from an empty prefix is most likely a typo.
		err := r.checkSource(ctx, !firstPass)
		if err == nil {
			err = r.checkWithHeadStart(ctx, ahead)
		}
		if err == nil && r.opts.Snapshots != nil {
			releaseSnapshot, err = r.opts.Snapshots.Take(ctx)
		}
		return err
	}
	return e.execute(ctx, r, pass.By, preflight, once.work)
}

func (p Pass) apply(opts Options) Options {
	settings := &opts.Settings
	settings.AcceptSource = settings.AcceptSource || p.AcceptSource
	if p.Repair != nil {
		opts.Source = p.Repair
		settings.Policy.Repair = true
		settings.Policy.Resend = true
		settings.Policy.Mirror = false
	}
	if p.MendCatalog {
		settings.Policy.Resend = false
		settings.Policy.Mirror = false
	}
	return opts
}

type oneOffRun struct {
	run          *run
	handler      *worker.OneOff
	dispatcher   *queue.Dispatcher
	mendsCatalog bool
	ruling       *guard.Ruling
	// scannedUntil stays zero unless the whole source has been listed, and all that followed from that tried.
	scannedUntil time.Time
}

// prepare makes sure that the index can be trusted for a scan.
func (o *oneOffRun) prepare(ctx context.Context) error {
	r := o.run
	// Another worker may have run the shard meanwhile. A first run's audit finds that out anyway.
	needsReview := isShard(&r.job) || o.mendsCatalog
	if needsReview && r.keeper != nil && !r.job.Audited.IsZero() {
		if err := r.reviewCatalog(ctx); err != nil {
			return err
		}
	}
	if err := r.beginExact(ctx); err != nil {
		return err
	}
	if err := r.auditor.Check(ctx, r.job.Audited); err != nil {
		return err
	}
	o.handler.FirstPass = r.scanner.AtStart.IndexEmpty
	return r.parkLeftovers()
}

func (o *oneOffRun) work(ctx context.Context) error {
	r := o.run
	pass := o.pass
	if o.ruling != nil {
		pass = o.carryRuling
	} else if err := o.prepare(ctx); err != nil {
		return err
	}
	if o.needsNoQueue() {
		r.scanner.Bypass = o.bypassQueue
	}
	group, working := errgroup.WithContext(ctx)
	group.Go(func() error { return o.dispatcher.Serve(working) })
	group.Go(func() error {
		defer o.dispatcher.Stop()
		return pass(working)
	})
	err := group.Wait()
	finishErr := r.workers.Reconciler.Finish(context.WithoutCancel(ctx))
	if queue.EndsRun(ctx, err) {
		return err
	}
	concludeErr := o.conclude(ctx)
	return cmp.Or(err, finishErr, concludeErr)
}

// conclude publishes what has been done, also if the listing broke off.
func (o *oneOffRun) conclude(ctx context.Context) error {
	r := o.run
	if err := r.opts.State.ForgetFormerFolders(o.scannedUntil); err != nil {
		return err
	}
	if r.opts.Settings.Policy.Refilling && !o.scannedUntil.IsZero() {
		if err := r.opts.State.EndRefill(); err != nil {
			return err
		}
	}
	if _, err := r.tellOfInherited(0); err != nil {
		return err
	}
	return r.publish(ctx, o.scannedUntil)
}

func (o *oneOffRun) pass(ctx context.Context) error {
	r := o.run
	scanErr := r.scanner.All(ctx, scan.First)
	if queue.EndsRun(ctx, scanErr) {
		return scanErr
	}
	if err := o.workOff(ctx); err != nil {
		return err
	}
	// What was listed has been sent, but nothing is deleted, and no old file replaced, after a listing that broke off.
	if scanErr != nil {
		return scanErr
	}
	if err := o.settleOverwrites(ctx); err != nil {
		return err
	}
	r.tellOfUnmatchedPatterns()

	if err := r.endExact(ctx); err != nil {
		return err
	}
	// Deletions come after the files, since a renamed one is copied from its old key.
	if err := o.deleteGone(ctx); err != nil {
		return err
	}
	// Then the catalogs that a copy of a bucket carries along.
	o.handler.DeletionsDone()
	if err := r.opts.State.Unpark(); err != nil {
		return err
	}
	if err := o.workOff(ctx); err != nil {
		return err
	}
	if o.handler.Only == nil {
		o.scannedUntil = time.Now()
	}
	return nil
}

func (o *oneOffRun) deleteGone(ctx context.Context) error {
	if !o.handler.Mirror || isShard(&o.run.job) {
		return nil
	}
	// After a kill, the catalog must not call a file live whose object has been deleted.
	some, err := o.run.opts.State.HasDepartures()
	if some {
		err = o.run.publish(ctx, time.Now())
	}
	if err != nil {
		return err
	}
	if err := o.run.deletions.Release(0, time.Now()); err != nil {
		return err
	}
	return o.workOff(ctx)
}

// workOff drains the queue, and waits for what is due later in this run, such as archived objects.
func (o *oneOffRun) workOff(ctx context.Context) error {
	for {
		began := time.Now()
		if err := o.dispatcher.Drain(ctx); err != nil {
			return err
		}
		next, err := o.run.opts.State.NextDue(began)
		if err != nil || next.IsZero() {
			return err
		}
		if err := pace.Sleep(ctx, time.Until(next)); err != nil {
			return err
		}
	}
}
