package dir

import (
	"cmp"
	"context"
	"errors"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/watcher/localfs"
)

// passDown gives a folder's new owner, group and ACL to the folders below it that have
// no marker. The source does not list those, so nothing else would come by them again.
func (d *Destination) passDown(ctx context.Context, dir, source entry.Path, meta store.Meta) error {
	if d.opts.HasFolder == nil {
		return nil
	}
	attrs := attrsOf(meta.Implied(), true)
	before, err := d.Head(ctx, entry.Key(dir))
	if err != nil || attrsOf(before.Meta.Implied(), true) == attrs {
		return err
	}
	d.folders.forget()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	// All of them, whatever the span.
	whole := localfs.New(localfs.Options{Root: d.tree.Root, Filter: d.tree.Filter, Links: d.tree.Links})
	err = whole.Scan(ctx, entry.Scope{Dir: dir}, &heirs{d: d, ctx: ctx, fail: fail, top: dir, source: source, attrs: attrs})
	return cmp.Or(context.Cause(ctx), err)
}

// heirs visits the folders that take their attributes from top.
type heirs struct {
	d           *Destination
	ctx         context.Context
	fail        context.CancelCauseFunc
	top, source entry.Path
	attrs       entry.Attrs
}

var errNoHeir = errors.New("it has a marker of its own, or is not the source's")

func (h *heirs) Enter(dir entry.Path, _ entry.Volume) error {
	if dir == h.top {
		return nil
	}
	source := h.source + h.d.opts.Naming.Spell(dir[len(h.top):])
	marker, err := h.d.opts.Folder(h.ctx, source)
	isHeir := false
	if err == nil && marker == nil {
		isHeir, err = h.d.opts.HasFolder(h.ctx, source)
	}
	if err != nil {
		h.fail(err)
	}
	if !isHeir {
		return errNoHeir
	}
	return nil
}

// Visit leaves alone a folder that someone has given another mode at the destination.
func (h *heirs) Visit(batch entry.Batch) error {
	for i := range batch.Items {
		if own := &batch.Items[i]; own.Verdict == entry.Eligible && own.Path.IsDir() && own.Path != h.top && own.Mode == entry.ModeDir|0o755 {
			return h.d.do(h.ctx, 0, func() error {
				_, err := h.d.writer.SetDir(own.Path, h.attrs)
				return err
			})
		}
	}
	return nil
}

func (*heirs) Complete(entry.Path, bool) error { return nil }
