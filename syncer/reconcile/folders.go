package reconcile

import (
	"context"
	"slices"

	"sync-agent/state/entry"
)

// In a hierarchical destination, a write that is cut short leaves a temporary file and
// the folders that were made for it. If the path then leaves the source, no later write
// clears them away. Nothing in this file removes any bytes of a user's.

// tidyAfter is for a path that has left the source.
func (r *Reconciler) tidyAfter(ctx context.Context, task *Task) error {
	if err := r.abandonUpload(ctx, task.Path); err != nil {
		return err
	}
	if err := r.discardDraft(ctx, task); err != nil {
		return err
	}
	// A path that was never stored has no deletion to come, and one of an earlier run may be half deleted.
	key, ok := r.keyInFolders(task)
	if ok && r.Policy.Mirror && (task.Record == nil || task.Origin.Inherited) {
		return r.pruneAbove(ctx, key)
	}
	return nil
}

// discardDraft removes the temporary file of an earlier run's write.
func (r *Reconciler) discardDraft(ctx context.Context, task *Task) error {
	if !task.Origin.Inherited {
		return nil
	}
	if key, ok := r.keyInFolders(task); ok {
		return r.Destination.Abort(ctx, &entry.Upload{Key: key})
	}
	return nil
}

// keyInFolders is where the task has written, if it has, in a hierarchical destination.
func (r *Reconciler) keyInFolders(task *Task) (entry.Key, bool) {
	if r.Destination.Folders() == nil {
		return "", false
	}
	if task.Intent != nil {
		return task.Intent.Key, true
	}
	key, err := r.Destination.Key(&entry.Entry{Path: task.Path}, nil)
	return key, err == nil
}

func (r *Reconciler) pruneAbove(ctx context.Context, key entry.Key) error {
	if folders := r.Destination.Folders(); folders != nil {
		return folders.Prune(ctx, key, r.leavesFolder)
	}
	return nil
}

// leavesFolder is true of a recorded folder, which is left to its own task: if it has left the source only for a
// moment, nothing would notice that the record is no longer true.
func (r *Reconciler) leavesFolder(dir entry.Path) bool {
	facts := r.newFacts(dir, Left)
	if r.Filter.Check(dir) != "" || r.Policy.reversalOf(&facts) != nil {
		return true
	}
	holders, err := r.Index.KeyHolders(entry.Key(dir))
	return err != nil || slices.ContainsFunc(holders, func(holder entry.Record) bool { return !holder.IsGone() })
}
