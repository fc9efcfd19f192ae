package keytree

import (
	"context"
	"errors"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// A shard's bound may lie between "a" and "a/b", so that neither shard lists both. Each asks about the other side.

// hasFolderAfterSpan reports whether a later shard may copy a folder of the file's name.
func (n *Nested) hasFolderAfterSpan(ctx context.Context, file entry.Key) (bool, error) {
	const afterSlash = "0"
	folder := entry.Path(file) + "/"
	if n.Span.Holds(file+afterSlash) || n.Filter.Check(folder) != "" {
		return false, nil
	}
	return n.HasFolder(ctx, folder)
}

// addMarkersBeforeSpan adds the empty objects of earlier shards that may stand for a folder whose key is this shard's.
func (n *Nested) addMarkersBeforeSpan(ctx context.Context, listed *state.Inventory) error {
	for end := len(n.Span.After); end > 0; end-- {
		key := n.Span.After[:end]
		if entry.Path(key).IsDir() || !n.Span.Holds(key+"/") {
			continue
		}
		head, err := n.Head(ctx, key)
		switch {
		case errors.Is(err, store.ErrNotFound), errors.Is(err, store.ErrDenied): // its own shard tells of a denial
		case err != nil:
			return err
		case head.Size == 0:
			head.Key = key
			if err := listed.AddAll([]entry.Object{head.Object}); err != nil {
				return err
			}
		}
	}
	return nil
}
