// Package worker stands between the queue and package reconcile. It turns a row into a task, and
// the task's result into the row's outcome and an event.
//
// A one-off run and the daemon differ here and nowhere in reconcile: the daemon can
// wait for a file or try it again (daemon.go), and a one-off run must end (oneoff.go).
package worker

import (
	"context"
	"errors"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/queue"
	"sync-agent/syncer/reconcile"
	"sync-agent/syncer/store"
)

// Run is what the workers of one run share.
type Run struct {
	Reconciler *reconcile.Reconciler
	Tracker    *events.Tracker
	Schedule   queue.Schedule
	// Gates are waited for before a path is opened.
	Gates []pace.Gate
	Began time.Time
	// LastLeftover is the highest change number of the rows that earlier runs have left.
	LastLeftover int64
	// HasLeftovers is set if there are any such rows.
	HasLeftovers bool
	// Settle is the setting, which also says how long a busy file's new bytes must last.
	Settle time.Duration
	// OverdueAfter is for how long a change may wait before that is a fault.
	OverdueAfter time.Duration
	// JustListed gives reconcile.Task's field of that name, for the time at which a path was noticed.
	JustListed func(noticed time.Time) bool
	// Concluded, if set, hears of a one-off run's work that has ended with neither an error nor a wait.
	Concluded func(*reconcile.Result) error
}

// retryDelay is the shortest wait for a file that has changed while it was read.
const retryDelay = 250 * time.Millisecond

// work is one task on its way from the queue to a commit.
type work struct {
	run     *Run
	row     *state.Task
	result  *reconcile.Result
	outcome state.Outcome
	event   events.File // without a Status if there is nothing to tell

	activity    *events.Activity // nil until the path is opened
	done        int64            // bytes that the tracker has been told of
	comesBack   bool             // this run will take the task up again
	afterCommit func()
}

// noResult is that of all work that has not been attempted. It is only read.
var noResult reconcile.Result

func (r *Run) newWork(row *state.Task) *work {
	return &work{
		run:     r,
		row:     row,
		result:  &noResult,
		outcome: state.Outcome{Task: row},
		event:   events.File{Path: row.Path},
	}
}

func (w *work) newTask() *reconcile.Task {
	row := w.row
	return &reconcile.Task{
		ID:        row.ID,
		Path:      row.Path,
		Size:      row.Size,
		Record:    row.Record,
		Intent:    row.Intent,
		Since:     row.Since,
		Attempts:  row.Attempts,
		Urgency:   row.Urgency,
		Released:  row.Reason == state.Remove,
		Overwrite: row.Overwrite,
		Origin:    reconcile.Origin{Inherited: row.Since.Before(w.run.Began), JustListed: w.run.JustListed(row.Since)},
		Busy:      reconcile.Busy{MustLast: min(max(w.run.Settle, retryDelay), time.Second)},
	}
}

// PassGates waits until all are open.
func (r *Run) PassGates(ctx context.Context) error {
	for _, gate := range r.Gates {
		if err := gate.Wait(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (w *work) attempt(ctx context.Context, task *reconcile.Task) error {
	if err := w.run.PassGates(ctx); err != nil {
		return err
	}
	if w.activity == nil {
		w.activity = w.run.Tracker.Start(events.Working, task.Path)
	}
	task.Activity = w.activity
	w.outcome.Began = time.Now()
	result, err := w.run.Reconciler.Reconcile(ctx, task)
	w.takeResult(result)
	if result.Intent != nil {
		task.Intent = result.Intent // for a further attempt
	}
	if errors.Is(result.Away, state.ErrState) {
		return result.Away
	}
	return err
}

func (w *work) takeResult(result *reconcile.Result) {
	w.result = result
	w.outcome.Effect = result.Effect
	w.outcome.Record = result.Record
	w.outcome.Displaced = result.Displaced
	w.outcome.Overwrite = result.Overwrite
	w.done += result.Done
	if result.Intent != nil {
		w.outcome.Intent = result.Intent
	}

	w.event.Key = result.Key
	w.event.Size = result.Source.Entry.Size
	w.event.Sent += result.Sent
	w.event.Took = time.Since(w.outcome.Began)
	if modified := result.Source.Entry.ModTime; modified != (entry.Time{}) {
		w.event.ModTime = modified.Std()
	}
}

// isCounted reports whether a scan of this run found the file, and so counts on a status for it.
func (w *work) isCounted() bool {
	return w.row.Reason == state.Changed && w.row.Change > w.run.LastLeftover && !w.row.Path.IsDir()
}

// conclude gives the event its status, for work that has ended with neither an error nor a wait.
func (w *work) conclude() {
	result := w.result
	w.event.Reason = string(result.Step.Reason)
	switch result.Source.Presence {
	case reconcile.Present:
		w.concludePresent()
	case reconcile.Excluded:
		w.tellIfCounted(entry.ConditionNotMatch, "")
	case reconcile.Left, reconcile.Retyped, reconcile.InTheWay:
		w.concludeAbsent()
	case reconcile.Unavailable, reconcile.Rekeyed:
	}
}

func (w *work) concludePresent() {
	switch w.result.Step.Action {
	case reconcile.Upload, reconcile.HardLink, reconcile.Acknowledge:
		w.tell(entry.OK, "")
	case reconcile.Copy:
		w.tell(entry.OK, events.Copied)
	case reconcile.Adopt:
		w.tellIfCounted(entry.Skip, events.Adopted)
	case reconcile.Keep:
		w.tellIfCounted(entry.Skip, events.Kept)
	default:
		w.tellIfCounted(entry.Skip, "")
	}
	w.event.Replaces = w.event.Status == entry.OK && (w.result.Step.Reason != reconcile.ReasonNew || w.result.SetAside)
	w.event.Dropped = w.result.Dropped
	unread := w.event.Status == entry.OK && w.result.Source.Entry.Xattrs.Incomplete()
	if unread || w.result.XattrsLost && !w.run.Reconciler.Policy.Catalog {
		w.event.Detail = events.XattrsDropped
	}
}

func (w *work) concludeAbsent() {
	row := w.row
	neverArrived := row.Reason == state.Changed && row.Record == nil && w.result.Source.Presence == reconcile.Left
	switch {
	case w.result.Effect == entry.Removed:
		w.tell(entry.Deleted, "")
	case neverArrived, w.isCounted():
		w.tell(entry.Vanished, "")
		w.outcome.Ending = state.Vanished
	}
}

func (w *work) tell(status entry.Status, detail events.Detail) {
	w.event.Status = status
	w.event.Detail = detail
}

func (w *work) tellIfCounted(status entry.Status, detail events.Detail) {
	if w.isCounted() {
		w.tell(status, detail)
	}
}

// postpone keeps the row, and its status is told now if at all.
func (w *work) postpone(until time.Time) {
	w.outcome.Ending = state.Postponed
	w.outcome.Again = until
}

// comeBack is postpone for a task that is not done with for this run.
func (w *work) comeBack(at time.Time) {
	w.postpone(at)
	w.comesBack = true
}

// settleError is for the errors that both kinds of run treat alike.
func (w *work) settleError(err error) {
	if errors.Is(err, store.ErrThawing) {
		// Thawing takes from minutes to two days, so it is asked about ever more rarely.
		w.comeBack(time.Now().Add(min(max(time.Since(w.run.Began)/4, time.Second), 15*time.Minute)))
		w.explainDelay(thawing)
		return
	}
	w.Fail(err)
	if w.result.Step.Action == reconcile.Hold {
		w.outcome.Overwrite = w.result.Overwrite
		w.outcome.Again = state.NextRun // only a change of the file, or a confirmation, can help
	}
}

func (w *work) Outcome() *state.Outcome { return &w.outcome }

func (w *work) Fail(cause error) {
	row := w.row
	failed := state.Outcome{Task: row, Began: w.outcome.Began, Ending: state.Refused, Failure: cause, Again: w.run.Schedule.Retry(row.Attempts)}
	failed.Intent = w.outcome.Intent
	if failed.Intent != nil {
		failed.Ending = state.Failed
	}
	if w.outcome.Effect == entry.Returned {
		failed.Effect = entry.Returned
	}
	w.outcome = failed
	w.comesBack = false

	w.tell(entry.Fail, "")
	w.event.Reason = ""
	w.event.Err = cause
	w.event.Repeated = w.run.Schedule.Continuous && row.Failed() && row.Since.After(w.run.Began)
}

func (w *work) Committed() {
	w.activity.End()
	w.run.Reconciler.Release(w.result)
	if w.afterCommit != nil {
		w.afterCommit()
	}
	if w.isCounted() && !w.comesBack {
		w.run.Tracker.Dequeued(w.row.Size - w.done)
	}
	if w.event.Status != "" {
		w.run.Tracker.Report(&w.event)
	}
}
