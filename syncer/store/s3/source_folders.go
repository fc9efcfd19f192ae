package s3

import (
	"context"
	"errors"
	"fmt"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// Folder returns a directory's marker, or nil. For the top of the prefix that may
// be what the nearest marker above it implies.
func (s *Source) Folder(ctx context.Context, dir entry.Path) (*store.Meta, error) {
	b := s.Bucket
	full := entry.Path(b.opts.Prefix) + dir
	if full == entry.Root {
		return new(store.UnknownFolder()), nil
	}
	meta, err := b.markerMeta(ctx, full)
	switch {
	case err == nil && meta.Attrs().Mode != 0:
		return &meta, nil
	case err == nil && b.listsMarker(ctx, full):
		return new(store.UnknownFolder()), nil
	case err != nil && !errors.Is(err, store.ErrNotFound):
		return nil, err
	case dir != entry.Root:
		return nil, nil
	}
	return b.impliedMeta(ctx, full)
}

// impliedMeta is what the nearest marker above a folder implies for it, or nil.
func (b *Bucket) impliedMeta(ctx context.Context, full entry.Path) (*store.Meta, error) {
	for above := full.Parent(); above != entry.Root; above = above.Parent() {
		meta, err := b.markerMeta(ctx, above)
		switch {
		case errors.Is(err, store.ErrNotFound), errors.Is(err, store.ErrDenied):
		case err != nil:
			return nil, err
		case meta.Attrs().Mode != 0:
			return new(meta.Implied()), nil
		}
	}
	return nil, nil
}

func (b *Bucket) markerMeta(ctx context.Context, full entry.Path) (store.Meta, error) {
	op := b.headOperation(string(full))
	if err := b.do(ctx, op); err != nil {
		return store.Meta{}, fmt.Errorf("look up the folder %s: %w", full, err)
	}
	return metaOf(op.reply.header), nil
}

// listsMarker is needed because SeaweedFS answers for every folder, and for none with
// its metadata. If the listing fails it says yes, which keeps the folder private.
func (b *Bucket) listsMarker(ctx context.Context, full entry.Path) bool {
	first, err := b.fetch(ctx, &listing{prefix: string(full), pageSize: 1})
	return err != nil || first.find(string(full)) != nil
}

// HasFolder reports whether any key lies in dir.
func (s *Source) HasFolder(ctx context.Context, dir entry.Path) (bool, error) {
	return s.Bucket.hasKeysUnder(ctx, s.Bucket.fullKey(entry.Key(dir)))
}
