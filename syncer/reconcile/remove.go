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
	deletion DeletionFacts
	// by is the path whose task removes it.
	by entry.Path
	// onFailedMove, if set, is told why the object could not be set aside.
	onFailedMove func(cause error)
}

// remove is the only way by which a single object is deleted. It returns the step that it ended with.
func (r *Reconciler) remove(ctx context.Context, of removal) (Step, error) {
	facts := r.removalFacts(&of)
	defer r.shared.claims.release(of.record.Key, of.by)
	for {
		step := r.decide(&facts)
		done, err := r.takeRemovalStep(ctx, &facts, step, &of)
		if done || err != nil {
			return step, err
		}
	}
}

func (r *Reconciler) removalFacts(of *removal) Facts {
	facts := r.newFacts(of.record.Path, of.presence)
	facts.Key = KeyFacts{Use: KeyUnclaimed, Name: of.record.Key}
	facts.Evidence.Record = of.record
	facts.Evidence.Intent = of.intent
	facts.Deletion = of.deletion
	return facts
}

func (r *Reconciler) claimForRemoval(facts *Facts, by entry.Path) (err error) {
	facts.Key.Holders, err = r.claim(facts, by, true)
	if len(facts.Key.Holders) > 0 {
		facts.Key.Use = KeyTaken
	}
	return err
}

func (r *Reconciler) takeRemovalStep(ctx context.Context, facts *Facts, step Step, of *removal) (done bool, err error) {
	record := facts.Evidence.Record
	switch step.Action {
	case NeedClaim:
		return false, r.claimForRemoval(facts, of.by)
	case NeedHead:
		if err := r.look(ctx, facts); err != nil {
			return false, err
		}
		return false, r.learnFolding(ctx, facts)
	case NeedBackup:
		return false, r.findBackup(ctx, facts)
	case Conflict:
		return true, step.Err
	case SetAside:
		err := r.setAside(ctx, facts, step)
		if err != nil && of.onFailedMove != nil {
			of.onFailedMove(err)
		}
		mayStay := r.Policy.Mirror || of.presence == InTheWay
		facts.Tries.MoveFailed = mayStay && errors.Is(err, errNotMoved) && entry.ClassOf(err) == entry.ThisFile && ctx.Err() == nil
		if facts.Tries.MoveFailed {
			return false, nil
		}
		return true, err
	case Retire:
		return true, r.retire(facts, &entry.Object{Key: record.Key, Size: record.Size, ETag: record.DestETag}, r.keptKey(record.Ref()))
	case Delete:
		if err := r.Destination.Delete(ctx, record.Key); err != nil || step.Reason == ReasonNotInTree {
			return true, err
		}
		return true, r.pruneAbove(ctx, record.Key)
	case Forget:
		return true, r.forget(ctx, facts, step)
	case Retain, Wait:
		return true, nil
	default:
		return true, fmt.Errorf("%s is no step for an object that is not needed", step.Action)
	}
}

// forget keeps track of an object that is about to lose its record.
func (r *Reconciler) forget(ctx context.Context, facts *Facts, step Step) error {
	record := facts.Evidence.Record
	if step.Reason == ReasonObjectMissing {
		return r.retireIfMoved(ctx, facts)
	}
	head := facts.Object.Head
	if head == nil || record.Path.IsDir() {
		return nil
	}
	if step.Reason == ReasonOtherJobs {
		r.Tracker.Note(events.Info, "%s stays at the destination: %s", record.Path, step.Reason)
	}
	// It could hide a folder that takes its name before the next audit.
	if step.Reason != ReasonKeyPassedOn && !facts.Destination.Hierarchical {
		if err := r.Index.NoteUnrecorded(head.Object); err != nil {
			return err
		}
	}
	return r.dispute(facts)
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
