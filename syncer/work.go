package syncer

import (
	"context"
	"errors"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/syncer/transfer"
	"sync-agent/watcher/localfs"
)

// work is one task on its way from the queue to a commit.
type work struct {
	*run
	ctx            context.Context
	express, large bool

	task       *state.Task
	outcome    state.Outcome
	event      events.File // without a Status if there is nothing to tell
	done       int64       // bytes that progress has been told of
	claimed    *entry.Key  // until the commit
	restless   bool        // the file has been seen not to hold still
	unfinished bool        // this run will come back to it
	endsRun    error       // the task then stays as it was
}

// A one-off run gives a file that changes under it this many more tries, a moment apart.
const (
	onceRetries    = 2
	onceRetryDelay = 250 * time.Millisecond
)

func (w *work) do() {
	w.event.Path = w.task.Path
	err := w.attempt()
	if errors.Is(err, localfs.ErrBlocked) && w.clearWay() {
		err = w.attempt()
	}
	for try := 0; try < onceRetries && w.oneOff() && errors.Is(err, entry.ErrChanged); try++ {
		if err = pace.Sleep(w.ctx, onceRetryDelay); err == nil {
			w.restless = true
			err = w.attempt()
		}
	}
	w.event.Took = time.Since(w.outcome.Began)
	switch w.endsRun = endingRun(w.ctx, err); {
	case err == nil || w.endsRun != nil:
	case errors.Is(err, entry.ErrChanged):
		w.outcome.Unsteady = true
		w.stayPending(time.Now().Add(max(w.Settle, onceRetryDelay)))
	case errors.Is(err, store.ErrThawing):
		// Thawing takes from minutes to two days, so it is asked about ever more rarely.
		w.outcome.Again, w.unfinished = time.Now().Add(min(max(time.Since(w.began)/4, time.Second), 15*time.Minute)), true
	case errors.Is(err, localfs.ErrBlocked) && w.oneOff() && w.Mirror && !w.lastPass.Load():
		w.outcome.Again, w.unfinished = state.Parked, true // what is in its way may be about to be deleted
	default:
		w.outcome = state.Outcome{Task: w.task, Back: w.outcome.Back, Failure: err, Again: w.retryTime(w.task.Attempts)}
		w.event.Repeated = !w.oneOff() && w.task.Cause != "" && w.task.Since.After(w.began)
		w.outcome.Refused = errors.Is(err, transfer.ErrConflict) || errors.Is(err, store.ErrDenied)
		w.event.Status, w.event.Err, w.event.Detail = entry.Fail, err, ""
	}
}

func (w *work) attempt() error {
	for _, gate := range w.Gates {
		if err := gate.Wait(w.ctx); err != nil {
			return err
		}
	}
	w.outcome.Began = time.Now()
	if cause := w.volumes.awayAt(w.task.Path); cause != nil {
		return w.waitForVolume(cause)
	}
	wasGone := w.task.Prior != nil && !w.task.Prior.Gone.IsZero()
	content, err := w.Source.Open(w.ctx, w.task.Path, w.task.Size)
	switch {
	case errors.Is(err, entry.ErrExcluded):
		w.outcome.Back = wasGone // what is excluded is never deleted
		return w.drop(entry.ConditionNotMatch, "")
	case errors.Is(err, entry.ErrAbsent):
		return w.absent(errors.Is(err, entry.ErrNowDir))
	case err != nil:
		return err
	}
	defer content.Close()
	w.outcome.Back = wasGone
	w.event.Size, w.event.ModTime = content.Size, content.ModTime.Std()
	if w.Filter.Empty(&content.Entry) != "" {
		return w.drop(entry.ConditionNotMatch, "")
	}
	if waits, err := w.waitsForAge(content); waits || err != nil {
		return err
	}
	if waits, err := w.waitsForDirectory(); waits || err != nil {
		return err
	}
	if !w.oneOff() {
		w.restless = w.task.Attempts > 0 && w.task.Cause == "" || w.Settle > 0 && time.Since(content.ChangeTime.Std()) < w.Settle
		if content.Path.IsDir() && w.task.Cause != "" {
			w.daemon.descend(content.Path) // a scan could not read it
		}
	}
	return w.send(content)
}

// expected reports whether a scan of this run found the path, and so counts on a status for it.
func (w *work) expected() bool { return w.task.Reason == state.Changed && !w.leftover(w.task) }

// drop ends a task that has nothing to send.
func (w *work) drop(status entry.Status, detail events.Detail) error {
	if w.expected() && !w.task.Path.IsDir() {
		w.event.Status, w.event.Detail = status, detail
	}
	upload, err := w.checkpoint()
	if upload == nil {
		return err
	}
	return w.mover.Abandon(w.ctx, upload)
}

func (w *work) checkpoint() (*entry.Upload, error) {
	if _, possible := w.uploads.Load(w.task.Path); !possible {
		return nil, nil
	}
	return w.State.Upload(w.task.Path)
}

// committed is called once the outcome is in the state.
func (w *work) committed() {
	if w.claimed != nil {
		w.claims.Delete(*w.claimed)
	}
	if !w.oneOff() && w.Tree != nil && w.outcome.Record != nil {
		w.hintIfReplaced()
	}
	if w.expected() && !w.task.Path.IsDir() && !w.unfinished {
		w.tally.dequeued(w.task.Size, w.done)
	}
	if w.event.Status != "" {
		w.report(&w.event)
	}
}
