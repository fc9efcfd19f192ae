package reconcile

import (
	"context"

	"sync-agent/state/entry"
)

// absent is the work on a path that the source does not have.
func (r *Reconciler) absent(ctx context.Context, task *Task, nowDir bool) (*Result, error) {
	// An unmounted disk looks like an empty folder.
	if cause := r.Guard.Check(task.Path); cause != nil {
		return r.unavailable(task, cause), nil
	}
	result := &Result{Source: SourceFacts{Presence: Left, Entry: entry.Entry{Path: task.Path}}}
	if nowDir {
		result.Source.Presence = Retyped
	}
	if err := r.tidyAfter(ctx, task); err != nil {
		return result, err
	}
	record, err := r.objectOfAbsent(ctx, task)
	if err != nil || record == nil {
		return result, err
	}
	presence, err := r.departure(ctx, record, nowDir)
	if err != nil {
		return result, err
	}
	result.Step, err = r.remove(ctx, removal{record: record, presence: presence, released: task.Released, by: task.Path})
	if err != nil {
		return result, err
	}
	result.Effect = effectOfRemoval(result.Step)
	if result.Effect == entry.Left && record != task.Record {
		result.Record = record
	}
	if result.Effect == entry.Removed {
		result.Key = record.Key
		result.Source.Entry.Size = record.Size
	}
	return result, nil
}

func effectOfRemoval(step Step) entry.Effect {
	switch {
	case step.Action == Wait:
		return entry.NoEffect
	case step.Action == Retain:
		return entry.Left
	case step.Reason == ReasonMirrored:
		return entry.Removed
	}
	return entry.Forgotten
}

// objectOfAbsent is the path's record, or that of a later write which was never recorded.
func (r *Reconciler) objectOfAbsent(ctx context.Context, task *Task) (*entry.Record, error) {
	uncommitted, err := r.uncommittedWrite(ctx, task, task.Intent)
	if err != nil || uncommitted == nil {
		return task.Record, err
	}
	if task.Record.HasObject() && task.Record.Key != uncommitted.Key {
		return task.Record, r.supersede(ctx, uncommitted, Retyped) // a path has one record
	}
	return uncommitted, nil
}

// departure tells a path that has merely left from one whose name something else has taken.
func (r *Reconciler) departure(ctx context.Context, record *entry.Record, nowDir bool) (Presence, error) {
	var retyped bool
	var err error
	source := r.Source.Traits()
	switch {
	case nowDir:
		retyped = true
	case !record.HasObject():
	case source.Hierarchical:
		retyped, err = r.emptyFolderIsNowFile(ctx, record.Path)
	case source.KeepsMetadata:
		retyped, err = r.retypedInBucket(ctx, record)
	}
	if retyped {
		return Retyped, err
	}
	return Left, err
}

// emptyFolderIsNowFile reports whether a folder's marker is all that stands in a file's way.
func (r *Reconciler) emptyFolderIsNowFile(ctx context.Context, dir entry.Path) (bool, error) {
	if !dir.IsDir() || dir == entry.Root {
		return false, nil
	}
	hasContents, err := r.Index.HasContents(dir)
	if err != nil || hasContents {
		return false, err
	}
	return r.probe(ctx, dir.Bare()) == nil, nil
}
