package syncer

import (
	"errors"
	"sync"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/syncer/transfer"
	"sync-agent/syncer/verify"
)

// DeleteCap is how many deletions a day may have without confirmation: a share of
// the destination's files, or a number of them.
type DeleteCap struct {
	Percent float64
	Files   int64
}

// alwaysFew deletions need no confirmation, unless they would leave nothing.
const alwaysFew = 100

// Holds judges all the waiting deletions together, before any is made.
func (c DeleteCap) Holds(d state.Deletions) bool {
	day := d.Waiting + d.LastDay
	limit := c.Files + int64(c.Percent/100*float64(d.Files+d.LastDay))
	return d.Waiting > 0 && (day > limit && day > alwaysFew || d.Waiting == d.Files)
}

// guard remembers how far this run has let deletions through.
type guard struct {
	mu       sync.Mutex
	released time.Time // those of paths that went missing until then are queued
}

func (g *guard) releasedUntil() time.Time {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.released
}

// releaseDeletions queues the deletions that are confirmed, or old enough and not held.
func (r *run) releaseDeletions(delay time.Duration) error {
	if !r.Mirror {
		return nil
	}
	r.guard.mu.Lock()
	defer r.guard.mu.Unlock()
	now := time.Now()
	deletions, err := r.State.Deletions(now)
	if err != nil {
		return err
	}
	until, held := deletions.Confirmed, int64(0)
	if r.MaxDeletes.Holds(deletions) {
		held = deletions.Waiting
	} else if !deletions.Unsettled && now.Add(-delay).After(until) {
		until = now.Add(-delay)
	}
	if before := r.tally.holdDeletes(held); before == 0 && held > 0 {
		r.note(Trouble, "%d deletions are held, as they pass maxDeletes or would empty the destination; if they are meant, run agent confirm-deletes", held)
	} else if before > 0 && held == 0 {
		r.note(Recovery, "no deletions are held any more")
	}
	if !until.After(r.guard.released) {
		return nil
	}
	queued, err := r.State.QueueRemovals(r.guard.released, until)
	if queued > 0 {
		r.dispatcher.wake()
	}
	r.guard.released = until
	return err
}

// absent handles a path that its worker did not find either.
func (w *work) absent(nowDir bool) error {
	if cause := w.volumes.check(w.Task.Path); cause != nil {
		return w.waitForVolume(cause)
	}
	if err := w.drop(entry.Vanished, ""); err != nil {
		return err
	}
	prior := w.Task.Prior
	if w.Task.Reason == state.Changed && prior == nil {
		w.event.Status = entry.Vanished // also if an earlier run queued it: it never arrived
	} else if w.daemon != nil && prior != nil && prior.Uploaded.Unix() >= w.Task.Since.Unix() {
		w.event.Status = "" // it went just after it was sent
	}
	switch {
	case prior == nil:
	case prior.DestETag == "":
		w.Gone = true
	case nowDir && w.Overwrite != transfer.Never:
		w.Forget = true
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

func (w *work) mirror(record *entry.Record) error {
	job, err := w.State.Job()
	if err != nil {
		return err
	}
	deleted, err := w.remove(record)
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
	if record.DestETag == "" || w.Overwrite == transfer.Never {
		return nil
	}
	_, err := w.remove(record)
	if errors.Is(err, store.ErrDenied) {
		w.unchecked(checkSuperseded)
		return nil
	}
	return err
}

// remove deletes an object, unless someone else has replaced it since it was recorded.
func (w *work) remove(record *entry.Record) (deleted bool, err error) {
	ours, err := w.holds(record)
	if !ours || err != nil || w.DryRun {
		return ours && err == nil, err
	}
	return true, w.Destination.Delete(w.ctx, record.Key)
}

// holds reports whether the destination has the recorded object. Where it may not
// look, the record is believed.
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
	return verify.Bears(&head.Object, record), nil
}
