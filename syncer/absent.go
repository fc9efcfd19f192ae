package syncer

import (
	"cmp"
	"errors"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/syncer/transfer"
	"sync-agent/syncer/verify"
)

// absent handles a path that its worker did not find either.
func (w *work) absent(nowDir bool) error {
	if cause := w.volumes.check(w.Task.Path); cause != nil {
		return w.waitForVolume(cause)
	}
	if err := w.drop(entry.Vanished, ""); err != nil {
		return err
	}
	if err := cmp.Or(w.discardDraft(), w.pruneFolders()); err != nil {
		return err
	}
	prior := w.Task.Prior
	switch {
	case w.Task.Reason == state.Changed && prior == nil && !nowDir:
		w.event.Status = entry.Vanished // also if an earlier run queued it: it never arrived
	case w.daemon != nil && prior != nil && prior.Uploaded.Unix() >= w.Task.Since.Unix():
		w.event.Status = "" // it went just after it was sent
	}
	w.Vanished = w.event.Status == entry.Vanished

	stray, err := w.unrecorded(w.Task.Tried)
	switch {
	case err != nil:
		return err
	case stray != nil && prior != nil && prior.DestETag != "" && prior.Key != stray.Key:
		if err := w.supersede(stray); err != nil {
			return err
		}
	case stray != nil:
		prior, w.Record = stray, stray
	}
	retyped, err := w.retyped(prior)
	switch {
	case err != nil:
		return err
	case prior == nil:
	case prior.DestETag == "":
		w.Gone = true
	case w.Overwrite != transfer.Never && (nowDir || retyped || w.emptyDirNowFile()):
		w.Record, w.Forget = nil, true
		return w.supersede(prior)
	case w.Task.Reason == state.Remove && !prior.Gone.IsZero():
		return w.mirror(prior)
	case prior.Doubt == entry.DoubtObject:
		there, err := w.holds(prior)
		w.Gone, w.Forget = there, !there
		return err
	default:
		w.Gone = true
	}
	return nil
}

// unrecorded finds an object that this job wrote at the key, and that a kill or a
// lost reply kept from being recorded. The record has no version.
func (w *work) unrecorded(tried *entry.Intent) (*entry.Record, error) {
	if tried == nil {
		return nil, nil
	}
	head, err := w.headIfVisible(tried.Key)
	if head == nil {
		return nil, err
	}
	written := entry.Entry{Path: w.Task.Path, Size: head.Size, Attrs: head.Meta.Attrs()}
	written.ModTime, _ = head.Meta.ModTime()
	prior := w.Task.Prior
	recorded := prior != nil && prior.DestETag != "" && prior.Key == head.Key && verify.Bears(&head.Object, prior) &&
		prior.Attrs == written.Attrs && prior.ModTime == written.ModTime
	if recorded || !w.mover.Wrote(head, tried.Marks) {
		return nil, nil
	}
	if written.Mode&entry.ModeType == entry.ModeLink {
		written.Kind = entry.Link
	}
	return &entry.Record{Entry: written, Key: head.Key, DestETag: head.ETag, Uploaded: head.Modified}, nil
}

// emptyDirNowFile reports whether the path's marker is all that stands in a file's way.
func (w *work) emptyDirNowFile() bool {
	dir := w.Task.Path
	if w.Tree == nil || !dir.IsDir() || dir == entry.Root {
		return false
	}
	files, filesErr := w.State.Children(dir, "\x00", 1)
	subdirs, subdirsErr := w.State.Subdirs(dir, dir, 1)
	if len(files)+len(subdirs) > 0 || filesErr != nil || subdirsErr != nil {
		return false
	}
	file, err := w.Tree.Open(dir.Bare())
	return err == nil && file.Close() == nil
}

func (w *work) mirror(record *entry.Record) error {
	job, err := w.State.Job()
	if err != nil {
		return err
	}
	deleted, err := w.remove(record)
	if errors.Is(err, errKeyInUse) {
		w.Again, w.unfinished = time.Now().Add(onceRetryDelay), true // that write may yet fail
		return nil
	}
	w.Forget = true
	if deleted {
		w.Deleted = !record.Path.IsDir() && record.Gone.After(job.Confirmed)
		w.event.Status, w.event.Key, w.event.Size = entry.Deleted, record.Key, record.Size
	}
	return err
}

const checkSuperseded transfer.Check = "delete the old object of a path that changed its type"

// supersede removes the old key of a path that is now stored under another.
func (w *work) supersede(record *entry.Record) error {
	if record == nil || record.DestETag == "" || w.Overwrite == transfer.Never {
		return nil
	}
	_, err := w.remove(record)
	if errors.Is(err, store.ErrDenied) {
		w.unchecked(checkSuperseded)
		return nil
	} else if errors.Is(err, errKeyInUse) {
		return nil // two paths that swap keys would wait for each other
	}
	return err
}

var errKeyInUse = errors.New("another path is being written to the key")

// remove deletes an object, unless someone else has replaced it since it was
// recorded, or another path has taken its key.
func (w *work) remove(record *entry.Record) (deleted bool, err error) {
	if rival, taken := w.claims.LoadOrStore(record.Key, record.Path); !taken {
		defer w.claims.Delete(record.Key)
	} else if rival != record.Path {
		return false, errKeyInUse
	}
	if holder, err := w.State.KeyHolder(record.Key); err != nil || holder != nil && holder.Path != record.Path {
		return false, err
	}
	ours, err := w.holds(record)
	if !ours || err != nil || w.DryRun {
		return ours && err == nil, err
	}
	if err := w.Destination.Delete(w.ctx, record.Key); err != nil {
		return true, err
	}
	return true, w.pruneAbove(record.Key)
}

// holds reports whether the destination has the recorded object, or a later one of this
// job's that a kill kept from being recorded. Where it may not look, the record is believed.
func (w *work) holds(record *entry.Record) (bool, error) {
	head, err := w.Destination.Head(w.ctx, record.Key)
	switch {
	case errors.Is(err, store.ErrDenied):
		w.unchecked(transfer.CheckOccupant)
		return true, nil
	case errors.Is(err, store.ErrNotFound):
		return false, nil
	case err != nil:
		return false, err
	}
	return verify.Bears(&head.Object, record) || head.Meta.WrittenBy(w.atStart.Writer), nil
}
