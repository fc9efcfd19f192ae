package syncer

import (
	"errors"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/syncer/transfer"
	"sync-agent/syncer/verify"
)

// Every deletion at the destination goes through remove.

func (w *work) mirror(record *entry.Record) error {
	job, err := w.State.Job()
	if err != nil {
		return err
	}
	deleted, err := w.remove(record)
	if errors.Is(err, errKeyInUse) {
		w.outcome.Again, w.unfinished = time.Now().Add(onceRetryDelay), true // that write may yet fail
		return nil
	}
	w.outcome.Forget = true
	if deleted {
		w.outcome.Deleted = !record.Path.IsDir() && record.Gone.After(job.Confirmed)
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
