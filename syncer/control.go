package syncer

import (
	"context"
	"maps"
	"slices"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
	"sync-agent/syncer/events"
	"sync-agent/syncer/pace"
	"sync-agent/watcher"
	"sync-agent/watcher/localfs"
)

// Live is what only the running process knows about a job.
type Live struct {
	events.Progress
	Began    time.Time `json:"began"`
	Daemon   bool      `json:"daemon"`
	Scanning bool      `json:"scanning"`
	Troubles []string  `json:"troubles,omitempty"` // what holds up all or part of the job, with the cures
	// MountHangs says that one of the troubles is a mount that does not answer.
	MountHangs bool            `json:"-"`
	Watching   *watcher.Status `json:"watching,omitempty"`
}

// Live returns nil between runs.
func (e *Engine) Live() *Live {
	r := e.current.Load()
	if r == nil {
		return nil
	}
	live := &Live{
		Progress: r.tracker.Progress(),
		Began:    r.workers.Began,
		Daemon:   r.follower != nil,
		Scanning: r.scanner.Scanning(),
	}
	causes := slices.AppendSeq(r.tracker.Obstacles(), maps.Values(r.guard.AllAway()))
	if outage := e.opts.Endpoints.Outage(); outage != nil {
		causes = append(causes, outage)
	}
	for _, cause := range causes {
		live.Troubles = append(live.Troubles, entry.Explain(cause))
	}
	slices.Sort(live.Troubles)
	live.MountHangs = slices.ContainsFunc(causes, localfs.IsHung)
	if r.scanner.Watcher != nil {
		live.Watching = new(r.scanner.Watcher.Status())
	}
	return live
}

var errNoDaemon = entry.Refusal("the job is not being watched", "start it with agent sync, without --once or a schedule")

func (e *Engine) serving() (*run, error) {
	r := e.current.Load()
	if r == nil || r.follower == nil {
		return nil, errNoDaemon
	}
	return r, nil
}

// Rescan asks the daemon for a full scan. With accept, the file systems that are
// at the source now become the recorded ones.
func (e *Engine) Rescan(accept bool) error {
	r, err := e.serving()
	if err != nil {
		return err
	}
	defer r.follower.RequestScan()
	if accept {
		return r.guard.AcceptAll()
	}
	return r.guard.Refresh()
}

// Retry makes all failed paths due, and returns their number.
func (e *Engine) Retry() (int64, error) {
	if _, err := e.serving(); err != nil {
		return 0, err
	}
	return e.opts.State.RetryFailed()
}

// Wait returns once each change from before the call has been delivered, or has
// been tried again and failed. It scans, so it relies on no event.
func (e *Engine) Wait(ctx context.Context) error {
	r, err := e.serving()
	if err != nil {
		return err
	}
	select {
	case <-r.follower.RequestScan():
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if err := r.catchUp(ctx, time.Now()); err != nil {
		return err
	}
	if e.opts.Settings.Policy.Mirror {
		if err := r.awaitDeletions(ctx); err != nil {
			return err
		}
		if err := r.catchUp(ctx, time.Now()); err != nil {
			return err
		}
	}
	return r.publishAll(ctx)
}

// publishAll waits until every departure so far can be announced, with no change beside it left to store.
func (r *run) publishAll(ctx context.Context) error {
	departures := catalog.Departures{GoneBy: time.Now()}
	for r.keepsCatalog() && r.follower.ScannedUntil().Before(departures.GoneBy) {
		if err := pace.Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
	departures.Known = time.Now()
	if err := r.catchUp(ctx, departures.Known); err != nil || r.keeper == nil {
		return err
	}
	return r.keeper.Publish(ctx, departures)
}

const pollInterval = 25 * time.Millisecond

// catchUp waits for the changes that were noticed by the moment, and has busy files sent at once.
func (r *run) catchUp(ctx context.Context, moment time.Time) error {
	if err := r.opts.State.HurryAwaited(moment); err != nil {
		return err
	}
	// A failed path that has just been mended is due once it has settled.
	retriesUntil := moment.Add(min(r.opts.Settings.Policy.Settle, time.Second))
	for {
		behind, err := r.opts.State.Behind(moment, retriesUntil)
		if err != nil {
			return err
		}
		if !behind {
			return r.workers.Reconciler.Finish(ctx)
		}
		if err := pace.Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// awaitDeletions waits out their delay, but not a hold.
func (r *run) awaitDeletions(ctx context.Context) error {
	found := time.Now()
	for {
		if err := r.releaseDeletions(); err != nil {
			return err
		}
		waiting, err := r.opts.State.DeletionsWaiting(found)
		if err != nil || !waiting || r.deletions.AreHeld() {
			return err
		}
		if err := pace.Sleep(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
}
