package s3

import (
	"context"
	"errors"
	"slices"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// A policy may allow only listings with a delimiter, by a condition on s3:delimiter.

// tryListing turns a listing that may not be flat into one by directory, and remembers that.
func (b *Bucket) tryListing(ctx context.Context, l *listing) (*listResult, error) {
	isUnderWay := l.token != "" // and a token is good only for the listing that gave it
	if l.byDirectory || isUnderWay {
		return b.tryDialects(ctx, l)
	}
	if !b.learned.listByDirectory.Load() {
		result, err := b.tryDialects(ctx, l)
		if !errors.Is(err, store.ErrDenied) {
			return result, err
		}
	}
	byDirectory := *l
	byDirectory.byDirectory = true
	result, err := b.tryDialects(ctx, &byDirectory)
	if err != nil {
		return nil, err
	}
	b.learned.listByDirectory.Store(true)
	*l = byDirectory
	return result, nil
}

// walkFolders gives what a flat listing would, in the same order, by listing each folder in turn.
func (b *Bucket) walkFolders(ctx context.Context, l listing, visit pageVisitor) error {
	l.byDirectory = true
	descend := func(folder, marker string) error {
		inner := listing{prefix: folder, marker: marker, wholeKeys: l.wholeKeys}
		return b.walkFolders(ctx, inner, func(page Page, _ bool) error { return visit(page, true) })
	}
	// Servers disagree on whether a listing that starts inside a folder has that folder.
	begun := string(nameIn(entry.Key(l.prefix), entry.Key(l.marker)))
	if begun != l.prefix && strings.HasSuffix(begun, "/") {
		if err := descend(begun, l.marker); err != nil {
			return err
		}
	}
	return b.walk(ctx, l, func(page Page, more bool) error {
		objects := page.Objects
		for _, folder := range page.Folders {
			before := slices.IndexFunc(objects, func(object entry.Object) bool { return object.Key > folder })
			if before < 0 {
				before = len(objects)
			}
			if before > 0 {
				if err := visit(Page{Objects: objects[:before:before]}, true); err != nil {
					return err
				}
			}
			objects = objects[before:]
			whole := string(folder)
			if !l.wholeKeys {
				whole = b.fullKey(folder)
			}
			if whole == begun {
				continue
			}
			if err := descend(whole, ""); err != nil {
				return err
			}
		}
		return visit(Page{Objects: objects}, more)
	})
}
