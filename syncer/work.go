package syncer

import (
	"context"
	"errors"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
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

	state.Outcome
	event      FileEvent  // without a Status if there is nothing to tell
	done       int64      // bytes that progress has been told of
	claimed    *entry.Key // until the commit
	restless   bool       // the file has been seen not to hold still
	unfinished bool       // this run will come back to it
	fatal      error      // ends the run; the task stays as it was
}

// A one-off run gives a file that changes under it this many more tries, a moment apart.
const (
	onceRetries    = 2
	onceRetryDelay = 250 * time.Millisecond
)

func (w *work) do() {
	w.event.Path = w.Task.Path
	err := w.attempt()
	if errors.Is(err, localfs.ErrBlocked) && w.clearWay() {
		err = w.attempt()
	}
	for try := 0; try < onceRetries && w.daemon == nil && errors.Is(err, entry.ErrChanged); try++ {
		if err = pace.Sleep(w.ctx, onceRetryDelay); err == nil {
			w.restless = true
			err = w.attempt()
		}
	}
	w.event.Took = time.Since(w.Began)
	switch w.fatal = fatal(w.ctx, err); {
	case err == nil || w.fatal != nil:
	case errors.Is(err, entry.ErrChanged):
		w.Unsteady = true
		w.stayPending(time.Now().Add(max(w.Settle, onceRetryDelay)))
	case errors.Is(err, store.ErrThawing):
		// Thawing takes from minutes to two days, so it is asked about ever more rarely.
		w.Again, w.unfinished = time.Now().Add(min(max(time.Since(w.began)/4, time.Second), 15*time.Minute)), true
	case errors.Is(err, localfs.ErrBlocked) && w.daemon == nil && w.Mirror && !w.lastPass.Load():
		w.Again, w.unfinished = state.Parked, true // what is in its way may be about to be deleted
	default:
		w.Outcome = state.Outcome{Task: w.Task, Back: w.Back, Failure: err, Again: w.retryTime(w.Task.Attempts)}
		w.event.Repeated = w.daemon != nil && w.Task.Cause != "" && w.Task.Since.After(w.began)
		w.Refused = errors.Is(err, transfer.ErrConflict) || errors.Is(err, store.ErrDenied)
		w.event.Status, w.event.Err, w.event.Detail = entry.Fail, err, ""
	}
}

// stayPending keeps a file that has moved on in the queue. In the daemon that is
// everyday work, and no event.
func (w *work) stayPending(again time.Time) {
	if w.Again = again; w.daemon == nil {
		w.Again, w.event.Status, w.event.Detail = state.NextRun, entry.Pending, ""
		w.event.Err = entry.WithCure(entry.ErrChanged, "run again when it is quiet")
	}
}

func (w *work) attempt() error {
	for _, gate := range w.Gates {
		if err := gate.Wait(w.ctx); err != nil {
			return err
		}
	}
	w.Began = time.Now()
	if cause := w.volumes.awayAt(w.Task.Path); cause != nil {
		return w.waitForVolume(cause)
	}
	wasGone := w.Task.Prior != nil && !w.Task.Prior.Gone.IsZero()
	content, err := w.Source.Open(w.ctx, w.Task.Path, w.Task.Size)
	switch {
	case errors.Is(err, entry.ErrExcluded):
		w.Back = wasGone // what is excluded is never deleted
		return w.drop(entry.ConditionNotMatch, "")
	case errors.Is(err, entry.ErrAbsent):
		return w.absent(errors.Is(err, entry.ErrNowDir))
	case err != nil:
		return err
	}
	defer content.Close()
	w.Back = wasGone
	w.event.Size, w.event.ModTime = content.Size, content.ModTime.Std()
	if w.Filter.Empty(&content.Entry) != "" {
		return w.drop(entry.ConditionNotMatch, "")
	}
	if w.daemon != nil {
		if ready := w.readyTime(&content.Entry, w.Task, time.Now()); ready.After(time.Now()) {
			w.Again = ready
			return nil
		}
		w.restless = w.Task.Attempts > 0 && w.Task.Cause == "" || w.Settle > 0 && time.Since(content.ChangeTime.Std()) < w.Settle
		if content.Path.IsDir() && w.Task.Cause != "" {
			w.daemon.descend(content.Path) // a scan could not read it
		}
	} else if w.MinAge.Reached(&content.Entry, w.Began).After(w.Began) {
		if w.Mirror {
			w.Again = state.NextRun // while it waits, so does the deletion of any old name of it
		}
		return w.drop(entry.ConditionNotMatch, TooYoung)
	}
	if blocked, err := w.waitsForDirectory(); blocked || err != nil {
		return err
	}
	return w.send(content)
}

// waitsForDirectory lets a file go after the objects of a directory whose name it has
// taken, since a server on a file system cannot hold both.
func (w *work) waitsForDirectory() (bool, error) {
	late := w.Task.Since.Add(w.Settle + time.Second)
	if w.Tree == nil || w.Task.Prior != nil || w.Task.Path.IsDir() ||
		w.daemon == nil && (!w.indexed || w.lastPass.Load()) || w.daemon != nil && w.Began.After(late) {
		return false, nil
	}
	blocked, err := w.State.HasDir(w.Task.Path + "/")
	if blocked {
		if w.Again, w.unfinished = state.Parked, true; w.daemon != nil {
			w.Again = late
		}
	}
	return blocked, err
}

func (w *work) waitForVolume(cause error) error {
	if errors.Is(cause, state.ErrState) {
		return cause
	}
	if w.Again = state.Parked; w.daemon == nil {
		w.Again = state.NextRun
		if w.expected() {
			w.event.Status, w.event.Err = entry.Pending, cause
		}
	}
	return nil
}

// expected reports whether a scan of this run found the path, and so counts on a status for it.
func (w *work) expected() bool { return w.Task.Reason == state.Changed && !w.leftover(w.Task) }

// drop ends a task that has nothing to send.
func (w *work) drop(status entry.Status, detail Detail) error {
	if w.expected() && !w.Task.Path.IsDir() {
		w.event.Status, w.event.Detail = status, detail
	}
	upload, err := w.checkpoint()
	if upload == nil {
		return err
	}
	return w.mover.Abandon(w.ctx, upload)
}

func (w *work) checkpoint() (*entry.Upload, error) {
	if _, possible := w.uploads.Load(w.Task.Path); !possible {
		return nil, nil
	}
	return w.State.Upload(w.Task.Path)
}

func (w *work) send(content *store.Content) error {
	request, err := w.request(content)
	switch {
	case errors.Is(err, store.ErrNoObject) && content.Size > 0:
		return entry.Refusal("the object that is named like the source's prefix holds data, and would have an empty key", "give the destination a prefix")
	case errors.Is(err, store.ErrNoObject):
		w.Record = &entry.Record{Entry: content.Entry, Uploaded: w.Began}
		return nil
	case err != nil:
		return err
	}
	if request.Upload == nil {
		if err := w.discardDraft(); err != nil {
			return err
		}
	}
	former, err := w.former(content, request.Key)
	if err == nil {
		err = w.makeWay(request.Key)
	}
	if err != nil {
		return err
	}
	flight := w.tally.takeOff(content.Path, content.Size)
	request.Progress = func(bytes int64, sent bool) { w.tally.advance(flight, bytes, sent) }
	w.event.Key = request.Key
	if !content.Path.IsDir() {
		w.Observer.File(FileEvent{Path: content.Path, Key: request.Key, Status: entry.InProgress, Size: content.Size})
	}
	result, err := w.mover.Move(w.ctx, request)
	w.tally.land(flight)
	w.done, w.event.Sent = w.done+flight.done.Load(), w.event.Sent+flight.sent.Load()
	if err != nil {
		w.uploads.Store(content.Path, true)
		return err
	}
	w.uploads.Delete(content.Path)
	if result.Record != nil && former != nil && former.Key != request.Key {
		err = w.supersede(former)
	} else if result.Record != nil {
		err = w.supersedeCounterpart()
	}
	if err == nil {
		w.conclude(result)
	}
	return err
}

func (w *work) conclude(result transfer.Result) {
	w.Record = result.Record
	switch result.Action {
	case transfer.Sent:
		w.event.Status = entry.OK
	case transfer.Copied:
		w.event.Status, w.event.Detail = entry.OK, Copied
	case transfer.Adopted:
		w.event.Status, w.event.Detail = entry.Skip, Adopted
	case transfer.Kept:
		w.event.Status, w.event.Detail = entry.Skip, Kept
	case transfer.Unchanged:
		w.event.Status = entry.Skip
	}
	if w.event.Status == entry.Skip && (!w.expected() || w.daemon != nil && result.Action == transfer.Unchanged) {
		w.event.Status = "" // the scan has counted it
	}
	if result.XattrsLost {
		w.event.Detail = XattrsDropped
	}
	switch {
	case result.Stale:
		w.stayPending(time.Now().Add(w.Settle))
	case w.daemon != nil && result.Record != nil && result.Record.Doubt == entry.DoubtSource:
		w.Again = result.Record.SureAt()
	}
}

// committed is called once the outcome is in the state.
func (w *work) committed() {
	if w.claimed != nil {
		w.claims.Delete(*w.claimed)
	}
	if w.expected() && !w.Task.Path.IsDir() && !w.unfinished {
		w.tally.dequeued(w.Task.Size, w.done)
	}
	if w.event.Status != "" {
		w.report(&w.event)
	}
}
