package worker

import (
	"context"
	"time"

	"sync-agent/state"
	"sync-agent/syncer/events"
	"sync-agent/syncer/queue"
	"sync-agent/syncer/reconcile"
)

func (o *OneOff) HandleRemovals(ctx context.Context, rows []state.Task) ([]queue.Work, error) {
	return o.Run.removeBatch(ctx, rows)
}

// HandleRemovals asks a mount that may hang for one admission, since the batch has one worker.
func (d *Daemon) HandleRemovals(ctx context.Context, rows []state.Task) ([]queue.Work, error) {
	if d.Tree != nil && d.Run.Reconciler.CanRemoveBatch(len(rows)) && !d.Tree.Admits(rows[0].Path) {
		return nil, nil
	}
	return d.Run.removeBatch(ctx, rows)
}

func (r *Run) removeBatch(ctx context.Context, rows []state.Task) ([]queue.Work, error) {
	if !r.Reconciler.CanRemoveBatch(len(rows)) {
		return nil, nil
	}
	if err := r.PassGates(ctx); err != nil {
		return nil, err
	}
	defer r.Tracker.Start(events.Working, rows[0].Path).End()
	works := make([]*work, len(rows))
	tasks := make([]*reconcile.Task, len(rows))
	for i := range rows {
		works[i] = r.newWork(&rows[i])
		works[i].outcome.Began = time.Now()
		tasks[i] = works[i].newTask()
	}
	results, err := r.Reconciler.RemoveBatch(ctx, tasks)
	var done []queue.Work
	for i, w := range works {
		if result := results[tasks[i]]; result != nil {
			w.takeResult(result)
			w.conclude()
			done = append(done, w)
		}
	}
	return done, err
}
