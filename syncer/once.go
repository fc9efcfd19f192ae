package syncer

import (
	"cmp"
	"context"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/pace"
)

// Once makes one pass over the source. Transfers begin while it still scans.
func (e *Engine) Once(ctx context.Context, by state.Starter) Summary {
	return e.execute(ctx, by, nil, func(r *run) error {
		if err := r.checkRecord(ctx, r.atStart.Audited, time.Time{}); err != nil {
			return err
		}
		if err := r.park(); err != nil {
			return err
		}
		group, working := errgroup.WithContext(ctx)
		group.Go(func() error { return r.dispatcher.serve(working) })
		group.Go(func() error {
			defer r.dispatcher.stop()
			return r.pass(working)
		})
		return cmp.Or(group.Wait(), r.finish(context.WithoutCancel(ctx)))
	})
}

func (r *run) park() (err error) {
	if err := r.State.Park(); err != nil {
		return err
	}
	r.atStart.Change = r.State.Change()
	r.leftovers, err = r.State.AnyQueued(entry.Root, true)
	return err
}

// leftover reports whether nothing in this run has noticed the task's path.
func (r *run) leftover(task *state.Task) bool { return task.Change <= r.atStart.Change }

func (r *run) pass(ctx context.Context) error {
	// What was listed is still sent if the listing breaks off, but nothing is deleted.
	scanErr := r.scanAll(ctx, true)
	if err := endingRun(ctx, scanErr); err != nil {
		return err
	}
	if err := cmp.Or(r.workOff(ctx), scanErr); err != nil {
		return err
	}
	if idle := r.Filter.Unmatched(); len(idle) > 0 {
		r.note(events.Info, "patterns that matched nothing: %s", strings.Join(idle[:min(len(idle), 10)], ", "))
	}
	// Deletions come after the files, since a renamed one is copied from its old key.
	if err := r.deleteGone(ctx); err != nil {
		return err
	}
	// Then the files that have waited for a deletion, and the old names that they have kept.
	r.lastPass.Store(true)
	if err := cmp.Or(r.State.Unpark(), r.workOff(ctx)); err != nil {
		return err
	}
	return r.deleteGone(ctx)
}

func (r *run) deleteGone(ctx context.Context) error {
	return cmp.Or(r.releaseDeletions(0), r.dispatcher.drain(ctx))
}

// workOff drains the queue, and waits for what is due later in this run: archived objects.
func (r *run) workOff(ctx context.Context) error {
	for {
		began := time.Now()
		if err := r.dispatcher.drain(ctx); err != nil {
			return err
		}
		next, err := r.State.NextDue(began)
		if err != nil || next.IsZero() {
			return err
		}
		if err := pace.Sleep(ctx, time.Until(next)); err != nil {
			return err
		}
	}
}

func (r *run) finish(ctx context.Context) error {
	if !r.DryRun {
		return r.Destination.Finish(ctx)
	}
	return nil
}
