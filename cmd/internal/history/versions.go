package history

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"sync-agent/cmd/internal/report"
	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
)

// versionsOf ends with the version that was there at the time of --since.
func (q *inquiry) versionsOf(ctx context.Context, name entry.Path, limit int) (versions []*catalog.Version, hasMore bool, err error) {
	for version, err := range q.past.Versions(ctx, name) {
		if err != nil {
			return nil, false, err
		}
		if limit > 0 && len(versions) == limit {
			return versions, true, nil
		}
		versions = append(versions, version)
		if version.Recorded.Before(q.Since) {
			break
		}
	}
	return versions, false, nil
}

func (q *inquiry) showVersions(ctx context.Context, versions []*catalog.Version, hasMore bool) error {
	rows := make([]report.VersionRow, len(versions))
	var asking errgroup.Group
	asking.SetLimit(16)
	for i, version := range versions {
		row := &rows[i]
		row.Version = version
		if version.HasLeft() {
			continue
		}
		objects, err := q.past.Objects(ctx, version.Entry.Log.Base)
		if err != nil {
			return errors.Join(err, asking.Wait())
		}
		asking.Go(func() error {
			row.Presence, row.Err = version.Presence(ctx, objects)
			return context.Cause(ctx)
		})
	}
	if err := asking.Wait(); err != nil {
		return err
	}
	q.printer.Versions(rows, hasMore)
	return nil
}
