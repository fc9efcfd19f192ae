package syncer

import (
	"errors"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/store"
	"sync-agent/syncer/transfer"
)

func (w *work) send(content *store.Content) error {
	request, err := w.request(content)
	switch {
	case errors.Is(err, store.ErrNoObject) && content.Size > 0:
		return entry.Refusal("the object that is named like the source's prefix holds data, and would have an empty key", "give the destination a prefix")
	case errors.Is(err, store.ErrNoObject):
		w.outcome.Record = &entry.Record{Entry: content.Entry, Uploaded: w.outcome.Began}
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
		w.Observer.File(events.File{Path: content.Path, Key: request.Key, Status: entry.InProgress, Size: content.Size})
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

// request gathers all that is known about the content's key.
func (w *work) request(content *store.Content) (request transfer.Request, err error) {
	prior := w.task.Prior
	if prior != nil && prior.DestETag == "" {
		prior = nil
	}
	request = transfer.Request{Content: content, Restless: w.restless, Moment: min(max(w.Settle, onceRetryDelay), time.Second)}
	if request.Key, err = w.Destination.Key(&content.Entry, content.Meta); err != nil {
		if content.Kind == entry.ImpliedDir {
			err = store.ErrNoObject // its files will say what is wrong with their keys
		}
		return request, err
	}
	if tried := w.task.Tried; tried != nil && tried.Key == request.Key {
		request.Interrupted, request.Marks = true, tried.Marks
	}
	// A new file's unrecorded object is found by the next try anyway, so a first sync is spared this.
	if prior != nil || w.Mirror || w.blind.Load() {
		request.Intend = func(intent entry.Intent) error { return w.State.Intend(w.task, intent) }
	}
	if prior == nil || prior.Key != request.Key {
		if request.Stranger, err = w.State.Stranger(request.Key); err != nil {
			return request, err
		}
	}
	if content.Kind == entry.ImpliedDir {
		if prior == nil && request.Stranger == nil && !request.Interrupted && !w.Destination.Traits().Hierarchical && !w.needsMarker(&content.Entry) {
			return request, store.ErrNoObject
		}
		content.Kind = entry.Dir // a marker that is there must stay true
	}
	if prior != nil && prior.Key == request.Key {
		request.Prior = prior
	} else if request.Prior, err = w.claim(request.Key); err != nil {
		return request, err
	}
	if request.Twin, err = w.twin(content, request.Key); err != nil {
		return request, err
	}
	request.Upload, err = w.checkpoint()
	return request, err
}

// needsMarker is true of a directory that would inherit its owner from the top of
// a bucket, which can have no marker to inherit from.
func (w *work) needsMarker(dir *entry.Entry) bool {
	if dir.Path == entry.Root || dir.Path.Parent() != entry.Root || dir.UID == 0 && dir.GID == 0 && dir.Xattrs == "" {
		return false
	}
	_, err := w.Destination.Key(&entry.Entry{Path: entry.Root, Kind: entry.Dir}, nil)
	return errors.Is(err, store.ErrNoObject)
}

// twin finds the record of a renamed file under its old name. The inode is only a
// guess: the mover compares digests before it copies.
func (w *work) twin(content *store.Content, key entry.Key) (*entry.Record, error) {
	prior := w.task.Prior
	if content.Inode == 0 || content.Size == 0 || w.firstPass() || prior != nil && prior.Inode == content.Inode && prior.Key == key {
		return nil, nil
	}
	candidates, err := w.State.ByInode(content.Inode, 16)
	var best *entry.Record
	for i := range candidates {
		c := &candidates[i]
		if c.Key != key && c.Size == content.Size && c.Doubt != entry.DoubtObject && (best == nil || c.Uploaded.After(best.Uploaded)) {
			best = c
		}
	}
	return best, err
}

func (w *work) conclude(result transfer.Result) {
	w.outcome.Record = result.Record
	switch result.Action {
	case transfer.Sent:
		w.event.Status = entry.OK
	case transfer.Copied:
		w.event.Status, w.event.Detail = entry.OK, events.Copied
	case transfer.Adopted:
		w.event.Status, w.event.Detail = entry.Skip, events.Adopted
	case transfer.Kept:
		w.event.Status, w.event.Detail = entry.Skip, events.Kept
	case transfer.Unchanged:
		w.event.Status = entry.Skip
	}
	if w.event.Status == entry.Skip && (!w.expected() || !w.oneOff() && result.Action == transfer.Unchanged) {
		w.event.Status = "" // the scan has counted it
	}
	if result.XattrsLost {
		w.event.Detail = events.XattrsDropped
	}
	switch {
	case result.Stale:
		w.stayPending(time.Now().Add(w.Settle))
	case !w.oneOff() && result.Record != nil && result.Record.Doubt == entry.DoubtSource:
		w.outcome.Again = result.Record.SureAt()
	}
}
