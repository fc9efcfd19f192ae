package syncer

import (
	"strings"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// In a tree, a file that becomes a link or a directory keeps its path. In a source
// bucket, one key goes and another comes, in either order and maybe in different
// runs. The old key is superseded all the same, or the copy could not be restored.

// retyped reports whether the task's path has left a source bucket because a
// directory has taken its name, or a link or file that is stored by now.
func (w *work) retyped(record *entry.Record) (bool, error) {
	bucket, ok := w.Source, w.Source.Traits().KeepsMetadata
	if !ok || record == nil || record.DestETag == "" || record.Path.IsDir() {
		return false, nil
	}
	if successor, err := w.counterpart(); err != nil || successor != nil && successor.Gone.IsZero() {
		return err == nil && w.isInSource(successor.Path), err
	}
	dir := entry.Path(strings.TrimSuffix(string(record.Path), store.LinkSuffix)) + "/"
	known, err := w.State.AnyQueued(dir, true)
	if !known && err == nil {
		known, err = w.State.HasDir(dir)
	}
	if !known {
		return false, err
	}
	// Other tools' keys need not form a tree: only a mode says that this was a file.
	head, err := w.headIfVisible(record.Key)
	if head == nil || head.Meta.Attrs().Mode == 0 {
		return false, err
	}
	return bucket.HasFolder(w.ctx, dir)
}

// supersedeCounterpart is for a path of a source bucket that has just arrived.
func (w *work) supersedeCounterpart() error {
	ok := w.Source.Traits().KeepsMetadata
	if prior := w.task.Prior; !ok || w.firstPass() || prior != nil && prior.Gone.IsZero() {
		return nil
	}
	old, err := w.counterpart()
	if old == nil || !w.hasLeft(old.Path) {
		return err
	}
	w.outcome.Displaced = old.Path
	return w.supersede(old)
}

// makeWay is for a path that arrives in a directory before it has been noticed that a
// file or link with the name of one of its folders has left the source bucket, or a mirrored list.
func (w *work) makeWay(key entry.Key) error {
	fromBucket := w.Source.Traits().KeepsMetadata
	if supersedes := fromBucket || w.Tree == nil && w.Mirror; !supersedes || !w.Destination.Traits().Hierarchical || w.task.Prior != nil || w.firstPass() {
		return nil
	}
	for dir, _ := entry.Path(key).Split(); dir != entry.Root; dir = dir.Parent() {
		old, err := w.State.KeyHolder(entry.Key(dir.Bare()))
		if err != nil {
			return err
		}
		if old != nil && w.hasLeft(old.Path) {
			w.outcome.Displaced = old.Path
			return w.supersede(old)
		}
	}
	return nil
}

// counterpart is the record of the link that a restore would give this file's name, or the reverse.
func (w *work) counterpart() (*entry.Record, error) {
	if w.Destination.Traits().Hierarchical || w.task.Path.IsDir() {
		return nil, nil // there the two have one key
	}
	file := entry.Path(strings.TrimSuffix(string(w.task.Path), store.LinkSuffix))
	link, other := file+store.LinkSuffix, file
	if w.task.Path == file {
		other = link
	}
	record, err := w.State.Lookup(other)
	if record == nil || record.DestETag == "" {
		return nil, err
	}
	head, err := w.headIfVisible(entry.Key(link))
	if head == nil || head.Meta.Attrs().Mode&entry.ModeType == entry.ModeFile {
		return nil, err
	}
	return record, nil
}

func (w *work) isInSource(path entry.Path) bool {
	content, err := w.Source.Open(w.ctx, path, entry.UnknownSize)
	return err == nil && content.Close() == nil
}
