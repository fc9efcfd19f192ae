package syncer

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/watcher"
)

// Live is what only the running process knows about a job.
type Live struct {
	Progress
	Began    time.Time       `json:"began"`
	Daemon   bool            `json:"daemon"`
	Scanning bool            `json:"scanning"`
	Troubles []string        `json:"troubles,omitempty"` // what holds up all or part of the job, with the cures
	Watching *watcher.Status `json:"watching,omitempty"`
}

// Live returns nil between runs.
func (e *Engine) Live() *Live {
	r := e.current.Load()
	if r == nil {
		return nil
	}
	live := &Live{Progress: r.tally.progress(), Began: r.began, Daemon: !r.oneOff(), Scanning: r.scanning.Load()}
	causes := slices.Collect(maps.Values(r.volumes.absentees()))
	if full := r.diskFull.Load(); full != nil {
		causes = append(causes, *full)
	}
	if !r.oneOff() {
		for _, cause := range r.daemon.failing.Range {
			causes = append(causes, cause.(error))
		}
	}
	for _, cause := range append(causes, e.Endpoints.Outage()) {
		if cause != nil {
			live.Troubles = append(live.Troubles, entry.Explain(cause))
		}
	}
	slices.Sort(live.Troubles)
	if !r.oneOff() && r.daemon.watcher != nil {
		live.Watching = new(r.daemon.watcher.Status())
	}
	return live
}

var errNoDaemon = entry.Refusal("the job is not being watched", "start it with agent sync, without --once or a schedule")

func (e *Engine) serving() (*daemon, error) {
	if r := e.current.Load(); r != nil && !r.oneOff() {
		return r.daemon, nil
	}
	return nil, errNoDaemon
}

// Rescan asks the daemon for a full scan. With accept, the file systems that are
// at the source now become the recorded ones.
func (e *Engine) Rescan(accept bool) error {
	d, err := e.serving()
	if err != nil {
		return err
	}
	defer d.requestScan()
	return d.volumes.reviewAll(accept || e.AcceptSource)
}

// Retry makes all failed paths due, and returns their number.
func (e *Engine) Retry() (int64, error) {
	d, err := e.serving()
	if err != nil {
		return 0, err
	}
	defer d.dispatcher.wake()
	return e.State.RetryFailed()
}

// Wait returns once each change from before the call has been delivered, or has
// been tried again and failed. It scans, so it relies on no event.
func (e *Engine) Wait(ctx context.Context) error {
	d, err := e.serving()
	if err != nil {
		return err
	}
	select {
	case <-d.requestScan():
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if err := d.catchUp(ctx, time.Now()); err != nil || !e.Mirror {
		return err
	}
	// Deletions are changes too, but keep their delay.
	for found := time.Now(); ; {
		if err := d.releaseIfSettled(); err != nil {
			return err
		}
		waiting, err := e.State.DeletionsWaiting(found)
		if err != nil {
			return err
		}
		if !waiting || d.tally.progress().Counts.DeletesHeld > 0 {
			return d.catchUp(ctx, time.Now())
		}
		if err := pace.Sleep(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
}

func (d *daemon) catchUp(ctx context.Context, moment time.Time) error {
	for {
		behind, err := d.State.Behind(moment)
		if err != nil || !behind {
			return cmp.Or(err, d.finish(ctx))
		}
		if err := pace.Sleep(ctx, 25*time.Millisecond); err != nil {
			return err
		}
	}
}
