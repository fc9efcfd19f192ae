package reconcile

import (
	"context"
	"strings"

	"sync-agent/state/entry"
)

// In a tree, a file that becomes a link or a folder keeps its path. In a source
// bucket, one key goes and another comes, in either order and maybe in different
// runs. The old key is superseded all the same, or the copy could not be restored.

// retypedInBucket reports whether a path has left a source bucket because a
// folder has taken its name, or a link or file that is stored by now.
func (r *Reconciler) retypedInBucket(ctx context.Context, record *entry.Record) (bool, error) {
	if record.Path.IsDir() {
		return false, nil
	}
	successor, err := r.counterpart(ctx, record.Path)
	if err != nil {
		return false, err
	}
	if successor != nil && !successor.IsGone() {
		return r.probe(ctx, successor.Path) == nil, nil
	}
	dir := withoutLinkSuffix(record.Path) + "/"
	if known, err := r.knowsFolder(dir); err != nil || !known {
		return false, err
	}
	// Other tools' keys need not form a tree: only a mode says that this was a file.
	head, err := r.headIfVisible(ctx, record.Key)
	if head == nil || head.Meta.Attrs().Mode == 0 {
		return false, err
	}
	return r.Source.HasFolder(ctx, dir)
}

// knowsFolder asks the queue first, so that no commit falls between the two questions unseen.
func (r *Reconciler) knowsFolder(dir entry.Path) (bool, error) {
	queued, err := r.Index.AnyQueued(dir, true)
	if err != nil || queued {
		return queued, err
	}
	return r.Index.HasDir(dir)
}

// counterpart is the record of the link that a restore would give this file's name, or the reverse.
func (r *Reconciler) counterpart(ctx context.Context, path entry.Path) (*entry.Record, error) {
	if r.Destination.Traits().Hierarchical || path.IsDir() {
		return nil, nil // there the two have one key
	}
	file := withoutLinkSuffix(path)
	link := file + entry.LinkSuffix
	other := file
	if path == file {
		other = link
	}
	record, err := r.Index.Lookup(other)
	if !record.HasObject() {
		return nil, err
	}
	head, err := r.headIfVisible(ctx, entry.Key(link))
	if head == nil || head.Meta.Attrs().Mode&entry.ModeType == entry.ModeFile {
		return nil, err
	}
	return record, nil
}

// supersedeCounterpart is for a path of a source bucket that has just arrived.
func (u *update) supersedeCounterpart(ctx context.Context) error {
	isNew := u.task.Record == nil || u.task.Record.IsGone()
	if !isNew || u.task.Origin.FirstPass || !u.r.Source.Traits().KeepsMetadata {
		return nil
	}
	old, err := u.r.counterpart(ctx, u.task.Path)
	if old == nil || !u.r.HasLeft(ctx, old.Path) {
		return err
	}
	return u.displace(ctx, old.Path)
}

// displace supersedes the object of another path, which has left the source.
func (u *update) displace(ctx context.Context, path entry.Path) error {
	old, intent, err := u.r.Index.Evidence(path)
	if !old.HasObject() {
		return err
	}
	step, err := u.r.remove(ctx, removal{record: old, intent: intent, presence: Retyped, by: u.task.Path})
	if err == nil && effectOfRemoval(step) == entry.Forgotten && step.Reason != ReasonKeyPassedOn {
		u.result.Displaced = old.Path
	}
	return err
}

func withoutLinkSuffix(path entry.Path) entry.Path {
	return entry.Path(strings.TrimSuffix(string(path), entry.LinkSuffix))
}
