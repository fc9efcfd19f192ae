package reconcile

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/store"
)

// removal is a recorded object that the source no longer needs at its key.
type removal struct {
	record   *entry.Record
	intent   *entry.Intent // nil unless a later write may have replaced the record's object
	presence Presence
	released bool
	// by is the path whose task removes it.
	by entry.Path
}

// remove is the only way by which an object is deleted. It returns the step that it ended with.
func (r *Reconciler) remove(ctx context.Context, of removal) (Step, error) {
	record := of.record
	facts := r.newFacts(record.Path, of.presence)
	facts.Key = KeyFacts{Use: KeyUnclaimed, Name: record.Key}
	facts.Evidence.Record = record
	facts.Evidence.Intent = of.intent
	facts.Deletion.Released = of.released
	defer r.claims.release(record.Key, of.by)
	for {
		step := r.decide(&facts)
		done, err := r.takeRemovalStep(ctx, &facts, step, of.by)
		if done || err != nil {
			return step, err
		}
	}
}

func (r *Reconciler) takeRemovalStep(ctx context.Context, facts *Facts, step Step, by entry.Path) (done bool, err error) {
	record := facts.Evidence.Record
	switch step.Action {
	case NeedClaim:
		holders, err := r.claim(facts, by, true)
		if len(holders) > 0 {
			facts.Key.Use = KeyTaken
		}
		return false, err
	case NeedHead:
		if err := r.look(ctx, facts); err != nil {
			return false, err
		}
		return false, r.learnFolding(ctx, facts)
	case NeedListings:
		return false, r.observeListings(facts)
	case SetAside:
		return true, r.setAside(ctx, facts, step)
	case Delete:
		if err := r.Destination.Delete(ctx, record.Key); err != nil {
			return true, err
		}
		return true, r.pruneAbove(ctx, record.Key)
	case Forget:
		if step.Reason == ReasonOtherJobs && !record.Path.IsDir() {
			r.Tracker.Note(events.Info, "%s stays at the destination: %s", record.Path, step.Reason)
		}
		return true, nil
	case Retain, Wait:
		return true, nil
	default:
		return true, fmt.Errorf("%s is no step for an object that is not needed", step.Action)
	}
}

// supersede removes an object that a path has had under another key than its present one. The record may be nil.
// It does not wait for a key that is busy, since two paths that swap keys would wait for each other.
func (r *Reconciler) supersede(ctx context.Context, record *entry.Record, presence Presence) error {
	if !record.HasObject() {
		return nil
	}
	_, err := r.remove(ctx, removal{record: record, presence: presence, by: record.Path})
	return err
}

// setAside moves the object at the facts' key to where it is in nobody's way.
func (r *Reconciler) setAside(ctx context.Context, facts *Facts, step Step) error {
	const cure = "let the credentials read, copy and delete objects, or move the old object away by hand"
	from := entry.Printable(string(facts.Key.Name))
	head := facts.Object.Head
	if head == nil {
		return entry.WithCure(fmt.Errorf("set the old object %s aside: %w", from, store.ErrDenied), cure)
	}
	to := r.keptKey(head)
	if err := r.Destination.Move(ctx, head, to); err != nil {
		return &entry.Failure{Class: entry.ClassOf(err), Err: fmt.Errorf("set the old object %s aside: %s", from, err.Error()), Cure: cure}
	}
	r.Tracker.Note(events.Info, "%s goes to %s at the destination: %s", from, entry.Printable(string(to)), step.Reason)
	return nil
}

// keptKey is the same for each try at one object. It ends in the old key, if that fits.
func (r *Reconciler) keptKey(head *store.Head) entry.Key {
	mac := hmac.New(sha256.New, r.Job.Secret)
	fmt.Fprintf(mac, "%s\x00%s", head.Key, head.ETag)
	unguessable := entry.KeptFolder + entry.Key(hex.EncodeToString(mac.Sum(nil)[:8]))
	whole := unguessable + "/" + head.Key
	if _, err := r.Destination.Key(&entry.Entry{Path: entry.Path(whole)}, &store.Meta{}); err != nil {
		return unguessable
	}
	return whole
}
