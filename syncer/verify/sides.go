package verify

import (
	"cmp"
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

func (c *comparison) list(ctx context.Context) (err error) {
	lister := &lister{comparison: c}
	if c.Index != nil {
		if lister.volumes, err = c.Index.Volumes(); err != nil {
			return err
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return c.Source.Scan(ctx, entry.Scope{Dir: entry.Root}, lister) })
	group.Go(func() error {
		return c.Destination.List(ctx, func(objects []entry.Object) error {
			rows := make([][2]string, len(objects))
			for i := range objects {
				rows[i] = objectRow(&objects[i])
			}
			return c.sides.Add(rows...)
		})
	})
	return group.Wait()
}

// lister receives the source's listing.
type lister struct {
	*comparison
	volumes map[entry.Path]entry.Volume
}

// Enter keeps an unmounted disk from passing as an empty folder.
func (l *lister) Enter(dir entry.Path, found entry.Volume) error {
	if l.volumes[dir].Mounted && !found.Mounted {
		return entry.Refusal("a file system was mounted here when it was synced, and is not now", "mount it")
	}
	return nil
}

func (*lister) Complete(entry.Path, bool) error { return nil }

func (l *lister) Visit(batch entry.Batch) error {
	rows := make([][2]string, 0, len(batch.Items))
	var excuses [][2]string
	for i := range batch.Items {
		item := &batch.Items[i]
		if item.Verdict == entry.Subdir {
			continue
		}
		key, err := l.Destination.Key(&item.Entry, presumedMeta(&item.Entry))
		finding := Finding{Path: item.Path, Key: key, Size: max(item.Size, 0)}
		excuse := tagKnown
		switch {
		case item.Verdict == entry.Excluded:
			finding.Result = Excluded
		case item.Verdict == entry.Unreadable:
			finding.Result, finding.Err, excuse = Unverified, item.Err, tagUnread
		case item.Verdict == entry.Absent: // it may have moved to where the scan has been already
			finding.Result, finding.Err, excuse = Unverified, changedMeanwhile(entry.ErrAbsent), tagUnread
		case errors.Is(err, store.ErrNoObject), err != nil && item.Kind == entry.ImpliedDir:
			continue
		case err != nil:
			finding.Result, finding.Err = Missing, err
		default:
			rows = append(rows, pathRow(key, &item.Entry))
			continue
		}
		name := cmp.Or(string(key), string(item.Path))
		excuses = append(excuses, [2]string{name, excuse})
		if item.Verdict != entry.Eligible && !item.Path.IsDir() { // its type is not known
			excuses = append(excuses, [2]string{name + store.LinkSuffix, excuse}, [2]string{name + "/", excuse})
		}
		if err := l.report(finding); err != nil {
			return err
		}
	}
	return cmp.Or(l.strays.Add(excuses...), l.sides.Add(rows...))
}

// presumedMeta stands in for what only opening a remote entry would tell.
func presumedMeta(e *entry.Entry) *store.Meta {
	if e.ETag != "" || e.Size == entry.UnknownSize {
		return &store.Meta{}
	}
	return nil
}
