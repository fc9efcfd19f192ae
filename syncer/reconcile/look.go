package reconcile

import (
	"context"
	"errors"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/identity"
	"sync-agent/syncer/store"
)

// look finds out what is at the facts' key.
func (r *Reconciler) look(ctx context.Context, facts *Facts) error {
	head, err := r.Destination.Head(ctx, facts.Key.Name)
	switch {
	case errors.Is(err, store.ErrNotFound):
		facts.Object = ObjectFacts{Look: Missing}
	case errors.Is(err, store.ErrDenied):
		facts.Object = ObjectFacts{Look: Denied}
		r.Denials.Add(events.LookAtObjects)
	case err != nil:
		return err
	default:
		facts.Object = ObjectFacts{Look: Found, Head: head}
		if record := facts.Evidence.Record; facts.Destination.Hierarchical && record != nil && record.Links > 0 {
			return r.recognizeRelinked(ctx, head, record)
		}
		return r.noteRetired(ctx, facts, head.Meta.LastWriter())
	}
	return nil
}

// noteRetired finds out whether the job that wrote an object still claims it.
func (r *Reconciler) noteRetired(ctx context.Context, facts *Facts, writer entry.JobID) error {
	if r.Job.HasEnded == nil || !facts.Job.IsAnother(writer) {
		return nil
	}
	ended, err := r.Job.HasEnded(ctx, writer)
	if ended {
		facts.Job.Retired = writer
	}
	return err
}

// headIfVisible is nil for an object that is not at the destination, or may not be looked at.
func (r *Reconciler) headIfVisible(ctx context.Context, key entry.Key) (*store.Head, error) {
	head, err := r.Destination.Head(ctx, key)
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrDenied) {
		return nil, nil
	}
	return head, err
}

// learnFolding uses an object that has just been found to find out, once for the job, how
// the destination folds names. If it folds any, the key must be claimed again in that light.
func (r *Reconciler) learnFolding(ctx context.Context, facts *Facts) error {
	if facts.Object.Look != Found {
		return nil
	}
	folding, err := r.shared.claims.learnFolding(ctx, r.Destination, r.Index, facts.Key.Name)
	if folding.Any() && folding != facts.Key.Folding {
		facts.Key.Use = KeyUnclaimed
	}
	return err
}

// dispute notes an object that has taken the recorded one's place, so that it
// stays a conflict whatever becomes of the record and of the file's time.
func (r *Reconciler) dispute(facts *Facts) error {
	head := facts.Object.Head
	record := facts.Evidence.Record
	if head == nil || record == nil || identity.IsRecorded(&head.Object, record) || head.ETag == facts.Evidence.Disputed {
		return nil
	}
	return r.Index.Dispute(facts.Key.Name, head.ETag)
}
