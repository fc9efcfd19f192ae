package reconcile

import (
	"context"
	"errors"
	"fmt"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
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
	case SetAside:
		err := r.setAside(ctx, facts, step)
		facts.Tries.MoveFailed = r.Policy.Mirror && errors.Is(err, errNotMoved) && entry.ClassOf(err) == entry.ThisFile
		if facts.Tries.MoveFailed {
			return false, nil
		}
		return true, err
	case Retire:
		return true, r.retire(facts, &entry.Object{Key: record.Key, Size: record.Size, ETag: record.DestETag}, r.keptKey(record.Ref()))
	case Delete:
		if err := r.Destination.Delete(ctx, record.Key); err != nil {
			return true, err
		}
		return true, r.pruneAbove(ctx, record.Key)
	case Forget:
		if step.Reason == ReasonOtherJobs && !record.Path.IsDir() {
			r.Tracker.Note(events.Info, "%s stays at the destination: %s", record.Path, step.Reason)
		}
		return true, r.dispute(facts)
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
