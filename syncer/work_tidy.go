package syncer

import (
	"sync-agent/state/entry"
)

// In a directory, a write that was cut short leaves a draft and the folders that were made
// for it. The next try would clear the one and fill the others, but there may be none.

// inherited reports whether an earlier run may have been at work on the task.
func (w *work) inherited() bool { return w.task.Since.Before(w.began) }

func (w *work) discardDraft() error {
	if key, ok := w.localKey(); ok && w.inherited() {
		return w.Destination.Abort(w.ctx, &entry.Upload{Key: key})
	}
	return nil
}

// pruneFolders is for a path that has left the source, and was never stored or may be half deleted.
func (w *work) pruneFolders() error {
	if key, ok := w.localKey(); ok && w.Mirror && (w.task.Prior == nil || w.inherited()) {
		return w.pruneAbove(key)
	}
	return nil
}

func (w *work) pruneAbove(key entry.Key) error {
	if pruner := w.Destination.Folders(); pruner != nil {
		return pruner.Prune(w.ctx, key, w.spares)
	}
	return nil
}

// spares leaves a recorded folder to its own task: if it has left the source only for a
// moment, nothing would notice that the record is no longer true.
func (w *work) spares(dir entry.Path) bool {
	record, err := w.State.Lookup(dir)
	return err != nil || record != nil && record.Gone.IsZero() || w.Filter.Check(dir) != ""
}

// clearWay is for a file whose name a directory has. Empty ones, which may be of our
// own making and on no record, have no place in a mirror.
func (w *work) clearWay() bool {
	pruner := w.Destination.Folders()
	return pruner != nil && w.Mirror && !w.task.Path.IsDir() && pruner.Clear(w.ctx, w.event.Key, w.spares)
}

// localKey is where in a directory the task has written, if it has.
func (w *work) localKey() (entry.Key, bool) {
	if !w.Destination.Traits().Hierarchical || w.DryRun {
		return "", false
	}
	if w.task.Tried != nil {
		return w.task.Tried.Key, true
	}
	key, err := w.Destination.Key(&entry.Entry{Path: w.task.Path}, nil)
	return key, err == nil
}
