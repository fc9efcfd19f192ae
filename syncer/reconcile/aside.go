package reconcile

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/identity"
	"sync-agent/syncer/store"
)

// An object whose name something else has taken is retired: it gets a record of its own, under a
// path in entry.KeptFolder that no source has. From then on it is like any deleted file's object.

var errNotMoved = errors.New("cannot be set aside")

// setAside moves the object at the facts' key to where it is in nobody's way, and retires it.
func (r *Reconciler) setAside(ctx context.Context, facts *Facts, step Step) error {
	from := entry.Printable(string(facts.Key.Name))
	head := facts.Object.Head
	if head == nil {
		return notMoved(from, store.ErrDenied)
	}
	if inPlace := r.Job.InPlace; inPlace != nil {
		// Its state is thrown away, so a record would serve nobody.
		if err := r.Destination.Move(ctx, head, inPlace.KeptKey(head.Key)); err != nil {
			return fmt.Errorf("set it aside: %w", err)
		}
		return nil
	}
	to := r.keptKey(head.Ref())
	if err := r.Destination.Move(ctx, head, to); err != nil {
		return notMoved(from, err)
	}
	r.Tracker.Note(events.Info, "%s goes to %s at the destination: %s", from, entry.Printable(string(to)), step.Reason)
	moved, err := r.Destination.Head(ctx, to)
	if err != nil {
		return err
	}
	return r.retire(facts, &moved.Object, to)
}

// retireIfMoved is for an object that is missing. A kill may have come between its move and the record of that.
func (r *Reconciler) retireIfMoved(ctx context.Context, facts *Facts) error {
	record := facts.Evidence.Record
	if record.Path.IsDir() || isRetired(record) {
		return nil
	}
	to := r.keptKey(record.Ref())
	moved, err := r.headIfVisible(ctx, to)
	if moved == nil {
		return err
	}
	return r.retire(facts, &moved.Object, to)
}

// notMoved passes on only the cause's text, so that it is not taken for the outcome of a write.
func notMoved(key string, cause error) error {
	return &entry.Failure{
		Class: entry.ClassOf(cause),
		Err:   fmt.Errorf("the old object %s %w: %s", key, errNotMoved, cause.Error()),
		Cure:  "let the credentials read, copy and delete objects, or move the old object away by hand",
	}
}

func (r *Reconciler) retire(facts *Facts, object *entry.Object, as entry.Key) error {
	retired := &entry.Record{Uploaded: time.Now()}
	if record := facts.Evidence.Record; record != nil {
		retired.Entry = record.Entry // its inode holds the deletion back while a new name of the file waits
		retired.Inherited = record.Inherited
	}
	head := facts.Object.Head
	// With these, a new name of the file is copied from where the object is now.
	if record := facts.Evidence.Record; head != nil && identity.IsRecorded(&head.Object, record) {
		retired.Checksum = record.Checksum
		retired.PartSize = record.PartSize
		retired.Parts = record.Parts
	}
	retired.Path = entry.Path(as)
	retired.Size = object.Size
	retired.SetRef(object.Ref())
	return r.Index.RecordRetired(retired)
}

func isRetired(record *entry.Record) bool {
	return record.IsGone() && entry.Key(record.Path).Reserved()
}

// keptKey is the same for each try at one object. It ends in the old key, if that fits.
func (r *Reconciler) keptKey(object entry.Ref) entry.Key {
	mac := hmac.New(sha256.New, r.Job.Secret)
	fmt.Fprintf(mac, "%s\x00%s", object.Key, object.ETag)
	unguessable := entry.KeptFolder + entry.Key(hex.EncodeToString(mac.Sum(nil)[:8]))
	whole := unguessable + "/" + object.Key
	if _, err := r.Destination.Key(&entry.Entry{Path: entry.Path(whole)}, &store.Meta{}); err != nil {
		return unguessable
	}
	return whole
}
