package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// Change is what happened to a path, or to its object, while the comparison ran.
type Change string

const (
	Edited  Change = "edited"
	Added   Change = "added"
	Removed Change = "removed"
	// AtDestination is for an object that was replaced or removed after it had been compared.
	AtDestination Change = "at_destination"
)

var errObjectChanged = entry.Refusal("it was replaced or removed at the destination after it had been compared",
	"stop what writes there, and verify again with --repair")

// recounter receives the source's second listing.
type recounter struct {
	volumeCheck
	census *census
}

func (r recounter) Visit(batch entry.Batch) error {
	isAbsent := func(item entry.Item) bool { return item.Verdict == entry.Absent }
	if slices.ContainsFunc(batch.Items, isAbsent) {
		batch.Items = slices.DeleteFunc(slices.Clone(batch.Items), isAbsent)
	}
	return r.census.addItems(batch)
}

// findChanges lists the source once more, and reports each path that is not as the first listing had it.
func (c *comparison) findChanges(ctx context.Context) error {
	c.progress.Listing.Store(true)
	after, err := newCensus()
	if err != nil {
		return err
	}
	defer after.close()
	if err := c.opts.Source.Scan(ctx, entry.Scope{Dir: entry.Root}, recounter{c.volumes, after}); err != nil {
		return fmt.Errorf("list the source again, to see whether it has changed: %w", err)
	}
	return c.before.eachChange(ctx, after, func(path string, change Change, _ entry.Digest) error {
		cause := entry.Refusal("it was "+string(change)+" while the verification ran", "stop what writes to the source, sync, and verify again")
		return c.report(Finding{Result: Changed, Path: entry.Path(path), Change: change, Err: cause})
	})
}

// findChangedObjects lists the destination once more, and reports each object that is no longer the one that was proven.
func (c *comparison) findChangedObjects(ctx context.Context) error {
	c.progress.Listing.Store(true)
	defer c.progress.Listing.Store(false)
	after, err := newCensus()
	if err != nil {
		return err
	}
	defer after.close()
	if err := c.opts.Destination.List(ctx, after.addObjects); err != nil {
		return fmt.Errorf("list the destination again, to see whether it has changed: %w", err)
	}
	return c.proven.eachChange(ctx, after, func(key string, change Change, proven entry.Digest) error {
		if change == Added {
			return context.Cause(ctx)
		}
		return c.reportIfObjectChanged(ctx, entry.Key(key), proven)
	})
}

// reportIfObjectChanged asks for the object itself, since a listing may lag, or spell a key in another way.
func (c *comparison) reportIfObjectChanged(ctx context.Context, key entry.Key, proven entry.Digest) error {
	head, err := c.opts.Destination.Head(ctx, key)
	switch {
	case err == nil && stampOfObject(key, &head.Object) == proven:
		return nil
	case err != nil && !errors.Is(err, store.ErrNotFound):
		return fmt.Errorf("see whether %s has changed at the destination: %w", entry.Path(key), err)
	}
	path, err := c.pathOf(key)
	if err != nil {
		return err
	}
	return c.report(Finding{Result: Changed, Path: path, Key: key, Change: AtDestination, Err: errObjectChanged})
}
