package reconcile

import (
	"context"

	"sync-agent/state/entry"
	"sync-agent/syncer/identity"
	"sync-agent/syncer/store"
)

// A path that changes its type, or whose name is spelled anew, gets another key.
// This file finds the objects that it has had before.

// clearUp deals with what earlier tries have left.
func (u *update) clearUp(ctx context.Context) error {
	if u.facts.Evidence.Upload == nil {
		if err := u.r.discardDraft(ctx, u.task); err != nil {
			return err
		}
	}
	return u.findFormer(ctx)
}

// findFormer allows for an object that the path's record does not know of.
func (u *update) findFormer(ctx context.Context) (err error) {
	task := u.task
	intent := u.r.possibleWrite(task)
	if intent == nil || intent.Key == u.facts.Key.Name {
		if task.Record == nil && task.Intent == nil {
			u.former, err = u.unrecordedOtherType(ctx)
		}
		return err
	}
	uncommitted, err := u.r.uncommittedWrite(ctx, task, intent)
	if err != nil || uncommitted == nil {
		return err
	}
	if u.former != nil && u.former.Key == uncommitted.Key {
		// The write to the new key replaces the intent, which may be the only proof that this object is the job's.
		u.former = uncommitted
		task.Record = uncommitted
		return u.r.Index.RecordUncommitted(uncommitted)
	}
	return u.r.supersede(ctx, uncommitted, u.departureOf(uncommitted))
}

// unrecordedOtherType is for a file that became a link, or the reverse, while the state was lost.
func (u *update) unrecordedOtherType(ctx context.Context) (*entry.Record, error) {
	r := u.r
	hasTwoKeys := r.Source.Traits().Hierarchical && !u.facts.Destination.Hierarchical && !u.task.Path.IsDir()
	if !hasTwoKeys || !r.Index.HasUnrecorded() {
		return nil, nil
	}
	other := entry.Entry{Path: u.task.Path, Kind: entry.Link}
	if u.content.Kind == entry.Link {
		other.Kind = entry.File
	}
	key, keyErr := r.Destination.Key(&other, nil)
	if keyErr != nil {
		return nil, nil // what can have no key has no object
	}
	listed, err := r.Index.Unrecorded(key)
	if listed == nil {
		return nil, err
	}
	found, err := r.uncommittedWrite(ctx, u.task, &entry.Intent{Key: key})
	if found == nil || found.Kind != other.Kind {
		return nil, err
	}
	return found, nil
}

// uncommittedWrite finds an object that this job wrote at the intent's key, and that a kill
// or a lost reply kept from being recorded. The record that it returns has no version.
func (r *Reconciler) uncommittedWrite(ctx context.Context, task *Task, intent *entry.Intent) (*entry.Record, error) {
	if intent == nil {
		return nil, nil
	}
	head, err := r.headIfVisible(ctx, intent.Key)
	if head == nil {
		return nil, err
	}
	written := recordOfObject(task.Path, head)
	record := task.Record
	isRecorded := identity.IsRecorded(&head.Object, record) &&
		record.Key == head.Key && record.Attrs == written.Attrs && record.ModTime == written.ModTime
	if isRecorded || r.Job.Identity.Whose(head, identity.Evidence{Intent: intent}) != identity.Ours {
		return nil, nil
	}
	return written, nil
}

// recordOfObject has only what the object itself says of the path's file.
func recordOfObject(path entry.Path, head *store.Head) *entry.Record {
	written := &entry.Record{Entry: entry.Entry{Path: path, Size: head.Size, Attrs: head.Meta.Attrs()}, Uploaded: head.Modified}
	written.SetRef(head.Ref())
	written.ModTime, _ = head.Meta.ModTime()
	switch {
	case path.IsDir():
		written.Kind = entry.Dir
	case written.Mode&entry.ModeType == entry.ModeLink:
		written.Kind = entry.Link
	}
	return written
}

// supersedeFormer comes after the new object is stored.
func (u *update) supersedeFormer(ctx context.Context) error {
	folding := u.r.Index.Folding()
	if u.former != nil && folding.Fold(u.former.Key) != folding.Fold(u.facts.Key.Name) {
		return u.r.supersede(ctx, u.former, u.departureOf(u.former))
	}
	return u.supersedeCounterpart(ctx)
}

// departureOf says why one of the path's own objects is no longer needed.
func (u *update) departureOf(former *entry.Record) Presence {
	if former.Kind == u.content.Kind && !u.content.Remote() {
		return Rekeyed
	}
	return Retyped
}
