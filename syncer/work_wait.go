package syncer

import (
	"errors"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/store"
)

// The reasons for which a task stays in the queue though nothing has failed.

// waitsForAge keeps a file that is too young, or not quiet yet, for later in the daemon and for another run otherwise.
func (w *work) waitsForAge(content *store.Content) (bool, error) {
	if !w.oneOff() {
		ready := w.readyTime(&content.Entry, w.task, time.Now())
		if !ready.After(time.Now()) {
			return false, nil
		}
		w.outcome.Again = ready
		return true, nil
	}
	if !w.MinAge.Reached(&content.Entry, w.outcome.Began).After(w.outcome.Began) {
		return false, nil
	}
	if w.Mirror {
		w.outcome.Again = state.NextRun // while it waits, so does the deletion of any old name of it
	}
	return true, w.drop(entry.ConditionNotMatch, events.TooYoung)
}

// waitsForDirectory lets a file go after the objects of a directory whose name it has
// taken, since a server on a file system cannot hold both.
func (w *work) waitsForDirectory() (bool, error) {
	late := w.task.Since.Add(w.Settle + time.Second)
	newFile := w.Tree != nil && w.task.Prior == nil && !w.task.Path.IsDir()
	waitedEnough := w.lastPass.Load() || !w.oneOff() && w.outcome.Began.After(late)
	if !newFile || w.firstPass() || waitedEnough {
		return false, nil
	}
	blocked, err := w.State.HasDir(w.task.Path + "/")
	if blocked {
		if w.outcome.Again, w.unfinished = state.Parked, true; !w.oneOff() {
			w.outcome.Again = late
		}
	}
	return blocked, err
}

func (w *work) waitForVolume(cause error) error {
	if errors.Is(cause, state.ErrState) {
		return cause
	}
	if w.outcome.Again = state.Parked; w.oneOff() {
		w.outcome.Again = state.NextRun
		if w.expected() {
			w.event.Status, w.event.Err = entry.Pending, cause
		}
	}
	return nil
}

// stayPending keeps a file that has moved on in the queue. In the daemon that is
// everyday work, and no event.
func (w *work) stayPending(again time.Time) {
	if w.outcome.Again = again; w.oneOff() {
		w.outcome.Again, w.event.Status, w.event.Detail = state.NextRun, entry.Pending, ""
		w.event.Err = entry.WithCure(entry.ErrChanged, "run again when it is quiet")
	}
}
