package s3

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// Folder returns a directory's marker, or nil. For the top of the prefix that may
// be what the nearest marker above it implies.
func (s *Source) Folder(ctx context.Context, dir entry.Path) (*store.Meta, error) {
	if s.opts.Prefix == "" && dir == entry.Root {
		return new(store.UnknownFolder()), nil
	}
	own := entry.Path(s.opts.Prefix) + dir
	for key := own; key != entry.Root; key = key.Parent() {
		var meta store.Meta
		err := s.call(ctx, &request{method: http.MethodHead, key: string(key)}, func(reply *http.Response) error {
			meta = headOf("", reply).Meta
			return nil
		})
		switch {
		case err == nil && meta.Attrs().Mode != 0 && key == own:
			return &meta, nil
		case err == nil && meta.Attrs().Mode != 0:
			return new(meta.Implied()), nil
		case err == nil && key == own && s.hasMarker(ctx, key):
			return new(store.UnknownFolder()), nil
		case err != nil && !errors.Is(err, store.ErrNotFound) && (key == own || !errors.Is(err, store.ErrDenied)):
			return nil, fmt.Errorf("look up the folder %s: %w", key, err)
		case dir != entry.Root:
			return nil, nil
		}
	}
	return nil, nil
}

// HasFolder reports whether any key lies in dir.
func (s *Source) HasFolder(ctx context.Context, dir entry.Path) (bool, error) {
	first, err := s.fetch(ctx, &listing{prefix: s.opts.Prefix + string(dir), pageSize: 1})
	return err == nil && len(first.Contents) > 0, err
}

// hasMarker is needed because SeaweedFS answers for every folder, and for none with
// its metadata. In doubt it says yes, which keeps the folder private.
func (s *Source) hasMarker(ctx context.Context, dir entry.Path) bool {
	first, err := s.fetch(ctx, &listing{prefix: string(dir), pageSize: 1})
	return err != nil || first.decode() != nil || len(first.Contents) > 0 && first.Contents[0].Key == string(dir)
}
