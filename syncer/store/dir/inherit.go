package dir

import (
	"context"
	"errors"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// impliedMode is that of a folder without a marker.
const impliedMode = entry.ModeDir | 0o755

// updateImpliedFolders gives a folder's new owner, group and ACL to the folders below it that
// have no marker. The source does not list those, so nothing else would update them.
func (d *Destination) updateImpliedFolders(ctx context.Context, dir, source entry.Path, meta store.Meta) error {
	if d.opts.HasFolder == nil {
		return nil
	}
	before, err := d.Head(ctx, entry.Key(dir))
	if err != nil {
		return err
	}
	attrs := d.attrsOf(meta.Implied(), true)
	if attrs == d.attrsOf(before.Meta.Implied(), true) {
		return nil
	}
	d.folders.clear()

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	updater := &impliedFolderUpdater{destination: d, ctx: ctx, fail: fail, top: dir, sourceTop: source, attrs: attrs}
	err = d.fs.Scan(ctx, dir, updater)
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	return err
}

// impliedFolderUpdater visits the folders that take their attributes from top.
type impliedFolderUpdater struct {
	destination *Destination
	ctx         context.Context
	fail        context.CancelCauseFunc // ends the scan, which an error from Enter does not
	top         entry.Path
	sourceTop   entry.Path
	attrs       entry.Attrs
}

var errNotImplied = errors.New("it has a marker of its own, or is not the source's")

// Enter keeps the scan out of any folder that is not implied.
func (u *impliedFolderUpdater) Enter(dir entry.Path, _ entry.Volume) error {
	if dir == u.top {
		return nil
	}
	implied, err := u.isImplied(dir)
	if err != nil {
		u.fail(err)
		return err
	}
	if !implied {
		return errNotImplied
	}
	return nil
}

func (u *impliedFolderUpdater) isImplied(dir entry.Path) (bool, error) {
	opts := &u.destination.opts
	source := u.sourceTop + opts.Naming.Spell(dir[len(u.top):])
	marker, err := opts.Folder(u.ctx, source)
	if err != nil || marker != nil {
		return false, err
	}
	return opts.HasFolder(u.ctx, source)
}

// Visit leaves alone a folder that someone has given another mode at the destination.
func (u *impliedFolderUpdater) Visit(batch entry.Batch) error {
	for i := range batch.Items {
		item := &batch.Items[i]
		isOwnEntry := item.Verdict == entry.Eligible && item.Path.IsDir()
		if isOwnEntry && item.Path != u.top && item.Mode == impliedMode {
			return u.destination.do(u.ctx, 0, func() error {
				_, err := u.destination.fs.SetDir(u.ctx, item.Path, u.attrs)
				return err
			})
		}
	}
	return nil
}

func (*impliedFolderUpdater) Complete(entry.Path, bool) error { return nil }
