package verify

import (
	"cmp"
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"sync-agent/state/entry"
	"sync-agent/syncer/guard"
	"sync-agent/syncer/store"
)

// list fills the table with both sides at once.
func (c *comparison) list(ctx context.Context) (err error) {
	c.progress.Listing.Store(true)
	defer c.progress.Listing.Store(false)
	if c.opts.Index != nil {
		c.volumes, err = c.opts.Index.Volumes()
		if err != nil {
			return err
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	lister := &sourceLister{volumeCheck: c.volumes, ctx: ctx, comparison: c}
	group.Go(func() error { return c.opts.Source.Scan(ctx, entry.Scope{Dir: entry.Root}, lister) })
	group.Go(func() error { return c.opts.Destination.List(ctx, c.addObjects) })
	return group.Wait()
}

func (c *comparison) addObjects(objects []entry.Object) error {
	rows := make([][2]string, len(objects))
	for i := range objects {
		rows[i] = objectRow(c.folding.Fold(objects[i].Key), &objects[i])
	}
	if c.catalog != nil {
		if err := c.catalog.Add(objects); err != nil {
			return err
		}
	}
	return c.sides.Add(rows...)
}

// volumeCheck is what both of the source's listings do about file systems. It has those that the job has synced.
type volumeCheck map[entry.Path]entry.Volume

// Enter keeps an unmounted disk from passing as an empty folder.
func (synced volumeCheck) Enter(dir entry.Path, found entry.Volume) error {
	if found.Hollow {
		return guard.Hollow(string(dir))
	}
	if guard.IsUnmounted(synced[dir], found) {
		return entry.Refusal("a file system was mounted here when it was synced, and is not now", "mount it")
	}
	return nil
}

func (volumeCheck) Complete(entry.Path, bool) error { return nil }

// sourceLister receives the source's first listing.
type sourceLister struct {
	volumeCheck
	ctx        context.Context
	comparison *comparison
}

func (l *sourceLister) Visit(batch entry.Batch) error {
	c := l.comparison
	if err := c.before.addItems(batch); err != nil {
		return err
	}
	rows := make([][2]string, 0, len(batch.Items))
	var excuses [][2]string
	for i := range batch.Items {
		item := &batch.Items[i]
		if item.Verdict == entry.Subdir {
			continue
		}
		key, keyErr := c.opts.Destination.Key(&item.Entry, presumedMeta(&item.Entry))
		if item.Verdict == entry.Eligible && keyErr == nil {
			rows = append(rows, pathRow(c.folding.Fold(key), &item.Entry))
			c.progress.add(&item.Entry)
			continue
		}
		needsNoObject := errors.Is(keyErr, store.ErrNoObject) || item.Kind == entry.ImpliedDir
		if item.Verdict == entry.Eligible && needsNoObject {
			continue
		}
		finding := Finding{Path: item.Path, Key: key, Size: max(item.Size, 0)}
		finding.Result, finding.Err = c.uncompared(l.ctx, item, keyErr)
		if err := c.report(finding); err != nil {
			return err
		}
		excuses = append(excuses, excusesFor(item, c.folding.Fold(cmp.Or(key, entry.Key(item.Path))))...)
	}
	if err := c.unpaired.Add(excuses...); err != nil {
		return err
	}
	return c.sides.Add(rows...)
}

// uncompared is the result for an item that cannot be paired with an object.
func (c *comparison) uncompared(ctx context.Context, item *entry.Item, keyErr error) (Result, error) {
	switch item.Verdict {
	case entry.Excluded:
		return Excluded, c.whyExcluded(ctx, item)
	case entry.Unreadable:
		return Unverified, item.Err
	case entry.Absent: // it may have moved to where the scan has been already
		return Unverified, changedMeanwhile(entry.ErrAbsent)
	default:
		return Missing, keyErr
	}
}

// excusesFor are the rows that keep the objects of such an item from being called extra.
func excusesFor(item *entry.Item, key entry.Key) [][2]string {
	tag := tagKnown
	if item.Verdict == entry.Unreadable || item.Verdict == entry.Absent {
		tag = tagUnread
	}
	excuses := [][2]string{{string(key), tag}}
	if item.Verdict != entry.Eligible && !item.Path.IsDir() { // its type is not known
		excuses = append(excuses, [2]string{string(key) + entry.LinkSuffix, tag}, [2]string{string(key) + "/", tag})
	}
	return excuses
}

// presumedMeta stands in for what only opening a remote entry would tell.
func presumedMeta(e *entry.Entry) *store.Meta {
	if e.ETag != "" || e.Size == entry.UnknownSize {
		return &store.Meta{}
	}
	return nil
}
