package worker

import (
	"context"
	"errors"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/queue"
	"sync-agent/syncer/reconcile"
	"sync-agent/watcher/localfs"
)

// Daemon handles the tasks of a run that goes on until it is stopped. A file that has to
// wait, or that changes again, is its everyday work and no event.
type Daemon struct {
	Run      *Run
	Follower Follower
	Tree     *localfs.Tree // nil unless the source is a directory
}

// Follower is asked for the scans that a task shows to be needed.
type Follower interface {
	Hint(entry.Path)
	Descend(dir entry.Path)
	DescendedSince(time.Time) bool
	IsBehindOnFiles() (bool, error)
}

func (d *Daemon) Flush(ctx context.Context) error { return d.Run.Reconciler.Destination.Flush(ctx) }

func (d *Daemon) Handle(ctx context.Context, row *state.Task) (queue.Work, error) {
	w := d.Run.newWork(row)
	if entry.Key(row.Path).InCatalog() {
		// A copy of a catalog comes after the objects that it tells of.
		if behind, err := d.Follower.IsBehindOnFiles(); behind || err != nil {
			w.comeBack(time.Now().Add(retryDelay))
			return w, err
		}
	}
	// The gates come first, or all who wait at them would go to a hung mount together.
	if err := d.Run.PassGates(ctx); err != nil {
		return nil, err
	}
	if d.Tree != nil && !d.Tree.Admits(row.Path) {
		w.comeBack(time.Now().Add(time.Second))
		w.explainDelay(unanswered)
		return w, nil
	}
	task := w.newTask()
	task.Busy.Seen = row.Attempts > 0 && !row.Failed()
	err := w.attempt(ctx, task)
	switch {
	case queue.EndsRun(ctx, err):
		return nil, err
	case errors.Is(err, entry.ErrChanged):
		w.postpone(time.Now().Add(max(d.Run.Settle, retryDelay)))
		w.outcome.Ending = state.Unsteady
		w.explainDelay(unsteady)
	case err != nil:
		w.settleError(err)
	case w.result.Step.Action == reconcile.Wait:
		d.wait(w)
	default:
		d.conclude(ctx, w)
	}
	// A scan could not read it, and it opens now.
	if row.Path.IsDir() && row.Failed() && w.result.Source.Entry.Mode != 0 {
		d.Follower.Descend(row.Path)
	}
	return w, nil
}

func (d *Daemon) wait(w *work) {
	step := w.result.Step
	w.explainDelay(step)
	switch step.Reason {
	case reconcile.ReasonVolumeAway:
		w.postpone(state.Parked)
	case reconcile.ReasonTooYoung, reconcile.ReasonNotQuiet, reconcile.ReasonBusy:
		w.postpone(time.Now().Add(min(time.Until(step.Until), 24*time.Hour)))
	case reconcile.ReasonUnweighed:
		w.comeBack(state.NextRun) // the guard makes it due
	default:
		w.comeBack(step.Until)
	}
}

func (d *Daemon) conclude(ctx context.Context, w *work) {
	w.conclude()
	result := w.result
	recorded := w.row.Record
	wentJustAfterUpload := recorded != nil && recorded.Uploaded.Unix() >= w.row.Since.Unix()
	switch {
	case result.Step.Action == reconcile.Skip:
		w.tell("", "") // the scan has counted it
	case w.event.Status == entry.Vanished && wentJustAfterUpload:
		w.tell("", "")
		w.outcome.Ending = state.Finished
	}
	w.takeCompanionsAlong()
	if result.Record == nil {
		return
	}
	w.afterCommit = func() { d.hintIfReplaced(ctx, w) }
	switch {
	case result.MovedOn:
		w.postpone(time.Now().Add(d.Run.Settle))
	case result.Record.Recheck == entry.RecheckSource:
		w.postpone(result.Record.SureAt())
	}
}

// hintIfReplaced is for a path that has just been recorded. If its directory was replaced
// meanwhile, the scan that followed had no record of it to miss.
func (d *Daemon) hintIfReplaced(ctx context.Context, w *work) {
	if d.Follower.DescendedSince(w.outcome.Began) && d.Run.Reconciler.HasLeft(ctx, w.row.Path) {
		d.Follower.Hint(w.row.Path)
	}
}
