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
	result.Step, err = r.removeAbsent(ctx, task, record, nowDir)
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

func (r *Reconciler) removeAbsent(ctx context.Context, task *Task, record *entry.Record, nowDir bool) (step Step, err error) {
	of := removal{record: record, deletion: DeletionFacts{Released: task.Released}, by: task.Path}
	obstacle, asked := r.shared.requests.concerning(task.Path)
	if asked && !isRetired(record) && (obstacle.IsDir() || r.occupiesItsName(record)) {
		return r.makeWay(ctx, of, obstacle)
	}
	of.presence, err = r.departure(ctx, record, nowDir)
	if err != nil {
		return Step{}, err
	}
	return r.remove(ctx, of)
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
	uncommitted, err := r.uncommittedWrite(ctx, task, r.possibleWrite(task))
	if err != nil || uncommitted == nil {
		return task.Record, err
	}
	if task.Record.HasObject() && task.Record.Key != uncommitted.Key {
		return task.Record, r.supersede(ctx, uncommitted, Retyped) // a path has one record
	}
	return uncommitted, nil
}

// possibleWrite allows for a kill after the first write of a plain file, of which only a mirror makes a note.
// Left without a record, its object would come back in a restore, and could never make way for another.
func (r *Reconciler) possibleWrite(task *Task) *entry.Intent {
	wasNewFile := task.Origin.Inherited && task.Record == nil && !task.Path.IsDir()
	mayBeUnnoted := wasNewFile && !r.Policy.Mirror && r.Destination.Traits().KeepsMetadata
	if task.Intent != nil || !mayBeUnnoted {
		return task.Intent
	}
	key, err := r.Destination.Key(&entry.Entry{Path: task.Path}, nil)
	if err != nil {
		return nil // what can have no key has no object
	}
	return &entry.Intent{Key: key}
}

// departure tells a path that has merely left from one whose name something else has taken.
func (r *Reconciler) departure(ctx context.Context, record *entry.Record, nowDir bool) (Presence, error) {
	var retyped bool
	var err error
	source := r.Source.Traits()
	switch {
	case nowDir && r.occupiesItsName(record):
		return InTheWay, nil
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

// occupiesItsName is false of a link in a bucket, whose key has a suffix.
func (r *Reconciler) occupiesItsName(record *entry.Record) bool {
	return record.Kind != entry.Link || r.Destination.Traits().Hierarchical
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
