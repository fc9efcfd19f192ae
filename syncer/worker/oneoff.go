package worker

import (
	"context"
	"errors"
	"sync/atomic"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/queue"
	"sync-agent/syncer/reconcile"
)

// OneOff handles the tasks of a run that makes one pass. What it cannot finish, it leaves for the next run.
type OneOff struct {
	Run    *Run
	Mirror bool
	// FirstPass is set if the run began with no records.
	FirstPass bool
	// Only, if set, picks the paths to work on. The others stay in the queue as they are.
	Only func(entry.Path) (bool, error)
	// LeavesOverwrites is for a shard. Those that wait get their status in the pass that brings its fleet's verdict.
	LeavesOverwrites bool

	deletionsDone atomic.Bool
}

// DeletionsDone says that all but the catalogs in the source has been dealt with.
func (o *OneOff) DeletionsDone() { o.deletionsDone.Store(true) }

func (o *OneOff) Flush(ctx context.Context) error { return o.Run.Reconciler.Destination.Flush(ctx) }

// retries is how many more tries a file gets that changes while it is read.
const retries = 2

func (o *OneOff) Handle(ctx context.Context, row *state.Task) (queue.Work, error) {
	w := o.Run.newWork(row)
	if o.Only != nil {
		if picked, err := o.Only(row.Path); !picked {
			w.postpone(state.NextRun)
			return w, err
		}
	}
	if entry.Key(row.Path).InCatalog() && !o.deletionsDone.Load() {
		w.comeBack(state.Parked) // a copy of a catalog comes after the objects that it tells of
		return w, nil
	}
	err := o.attempt(ctx, w)
	switch {
	case queue.EndsRun(ctx, err):
		return nil, err
	case errors.Is(err, entry.ErrChanged):
		leavePending(w)
		if errors.Is(err, entry.ErrBeingWritten) {
			w.event.Err = err
		}
		w.outcome.Ending = state.Unsteady
		w.explainDelay(unsteady)
	case err != nil:
		w.settleError(err)
	case w.result.Step.Action == reconcile.Wait:
		o.wait(w)
	case w.result.MovedOn:
		leavePending(w)
	default:
		w.conclude()
		if o.Run.Concluded != nil {
			return w, o.Run.Concluded(w.result)
		}
	}
	return w, nil
}

func (o *OneOff) attempt(ctx context.Context, w *work) error {
	task := w.newTask()
	task.Origin.FirstPass = o.FirstPass
	task.Origin.CleanStart = o.FirstPass && !o.Run.HasLeftovers
	err := w.attempt(ctx, task)
	for try := 0; try < retries && errors.Is(err, entry.ErrChanged); try++ {
		if err := pace.Sleep(ctx, retryDelay); err != nil {
			return err
		}
		task.Busy.Seen = true
		err = w.attempt(ctx, task)
	}
	return err
}

func (o *OneOff) wait(w *work) {
	step := w.result.Step
	w.explainDelay(step)
	switch step.Reason {
	case reconcile.ReasonVolumeAway:
		w.postpone(state.NextRun)
		w.tellIfCounted(entry.Pending, "")
		w.event.Err = w.result.Away
	case reconcile.ReasonTooYoung:
		w.tellIfCounted(entry.ConditionNotMatch, events.TooYoung)
		if o.Mirror || o.Run.Reconciler.Policy.Catalog {
			w.postpone(state.NextRun) // it may be the new name of a file that has gone
		}
	case reconcile.ReasonUnweighed:
		w.postpone(state.NextRun)
		w.comesBack = !o.LeavesOverwrites // the guard makes it due
	default:
		w.comeBack(step.Until)
	}
}

// leavePending is for a file that the source has changed meanwhile.
func leavePending(w *work) {
	w.postpone(state.NextRun)
	w.tell(entry.Pending, "")
	w.event.Err = entry.WithCure(entry.ErrChanged, "run again when it is quiet")
}
