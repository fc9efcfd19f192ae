package syncer

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/pace"
	"sync-agent/watcher"
)

// daemon is what a run needs to go on for ever: hints, rescans and upkeep.
type daemon struct {
	*run
	watcher     *watcher.Watcher // nil unless the source is a directory
	started     atomic.Bool
	lastDescent atomic.Pointer[time.Time]
	failing     sync.Map // the errors of the listings that are being repeated

	scanWanted    chan struct{}
	descentWanted chan struct{}
	mu            sync.Mutex
	nextScan      chan struct{} // closed at the end of the next scan to begin
	descents      map[entry.Path]struct{}
}

// Serve catches up and then follows the source until ctx ends, which is no error.
func (e *Engine) Serve(ctx context.Context) Summary {
	d := &daemon{
		scanWanted: make(chan struct{}, 1), descentWanted: make(chan struct{}, 1),
		nextScan: make(chan struct{}), descents: map[entry.Path]struct{}{},
	}
	if e.Tree != nil {
		d.watcher = watcher.New(e.Tree)
		defer d.watcher.Close()
	}
	summary := e.execute(ctx, state.ByDaemon, d, func(*run) error { return d.serve(ctx) })
	if ctx.Err() != nil {
		summary.Err = nil
	}
	return summary
}

func (d *daemon) serve(ctx context.Context) error {
	d.started.Store(true)
	d.State.WhenFull(func(cause error) bool { return d.waitForSpace(ctx, cause) })
	defer d.State.WhenFull(nil)
	if err := d.park(); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return d.rescans(ctx) })
	group.Go(func() error {
		// Changes are recorded from the start, but nothing is sent on a record that may be wrong.
		audited := d.atStart.Audited
		if !audited.IsZero() {
			audited = time.Now() // a spot check will do; an audit that is due runs beside the transfers
		}
		if err := d.persist(ctx, func() error { return d.checkRecord(ctx, audited, time.Time{}) }); err != nil {
			return err
		}
		group.Go(func() error { return d.audits(ctx) })
		group.Go(func() error { return d.upkeep(ctx) })
		return d.dispatcher.serve(ctx)
	})
	if d.watcher != nil {
		group.Go(func() error { return d.followHints(ctx) })
		group.Go(func() error { return d.followDescents(ctx) })
		group.Go(func() error { return d.pollUnwatched(ctx) })
		go d.watcher.FollowMounts(ctx)
	}
	return group.Wait()
}

// persist repeats a listing until it works. Only broken state ends a daemon.
func (d *daemon) persist(ctx context.Context, list func() error) error {
	delays := pace.Backoff(time.Second, 10*time.Minute)
	var err error
	defer d.failing.Delete(&err)
	for failed := false; ; failed = true {
		err = list()
		if ctx.Err() != nil || errors.Is(err, state.ErrState) && !errors.Is(err, state.ErrFull) {
			return err
		}
		if err == nil {
			if failed {
				d.note(events.Recovery, "listing works again")
			}
			return nil
		}
		if d.failing.Store(&err, err); !failed {
			d.note(events.Trouble, "%s", entry.Explain(err))
		}
		if err := pace.Sleep(ctx, delays.NextBackOff()); err != nil {
			return err
		}
	}
}

// audits checks the record at its interval, and after an outage, in which a bucket may have been made anew.
func (d *daemon) audits(ctx context.Context) error {
	audited := time.Now() // also where listing is not allowed, so that it is not tried all the time
	if job, err := d.State.Job(); err == nil && !job.Audited.IsZero() {
		audited = job.Audited
	}
	for checked := (time.Time{}); ; {
		if err := pace.Sleep(ctx, upkeepInterval); err != nil {
			return err
		}
		due := d.AuditInterval > 0 && time.Since(audited).Abs() >= d.AuditInterval
		outage := d.Endpoints.LastOutage()
		if !due && outage.Equal(checked) {
			continue
		}
		checked = outage
		if err := d.persist(ctx, func() error { return d.checkRecord(ctx, audited, checked) }); err != nil {
			return err
		}
		if due {
			audited = time.Now()
		}
	}
}

const upkeepInterval = time.Second

// upkeep does what no event announces. While all is well it makes no request and no write.
func (d *daemon) upkeep(ctx context.Context) error {
	advised := false
	for change := int64(0); ; {
		if err := cmp.Or(pace.Sleep(ctx, upkeepInterval), d.volumes.refresh()); err != nil {
			return err
		}
		if err := d.releaseIfSettled(); err != nil {
			return err
		}
		now := d.State.Change()
		if now == change {
			continue
		}
		change = now
		if d.watcher != nil {
			advice := d.watcher.Status().Advice
			if advice != "" && !advised && !d.scanning.Load() {
				d.note(events.Warning, "%s", advice)
			}
			advised = advice != "" && (advised || !d.scanning.Load())
		}
		if err := d.finish(ctx); err != nil && ctx.Err() == nil {
			d.note(events.Warning, "%s", entry.Explain(err))
		}
	}
}

// releaseIfSettled waits out a scan, which may yet find more that is missing.
func (d *daemon) releaseIfSettled() error {
	if d.scanning.Load() {
		return nil
	}
	return d.releaseDeletions(d.DeleteDelay)
}

// waitForSpace holds up the one writer, and so the whole job, while the state's
// disk is full. Events meanwhile gather as hints, in bounded memory.
func (d *daemon) waitForSpace(ctx context.Context, cause error) bool {
	if cause == nil {
		d.diskFull.Store(nil)
		d.note(events.Recovery, "the state can be written again")
		return true
	}
	if d.diskFull.Swap(&cause) == nil {
		d.note(events.Trouble, "%s", entry.Explain(cause))
	}
	return pace.Sleep(ctx, time.Second) == nil
}
