package verify

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/syncer/transfer"
)

const spotChecks = 4

// SpotCheck looks at a few of the objects that were stored by the given time, if any,
// and reports whether all are as recorded. That is enough to notice a bucket that has
// been emptied or made anew since.
func SpotCheck(ctx context.Context, index *state.Reader, destination store.Reader, storedBy time.Time) (bool, error) {
	sample, err := index.Sample(spotChecks, storedBy)
	if err != nil {
		return false, err
	}
	var drifted atomic.Bool
	group, ctx := errgroup.WithContext(ctx)
	for _, record := range sample {
		group.Go(func() error {
			head, err := destination.Head(ctx, record.Key)
			if errors.Is(err, store.ErrNotFound) || err == nil && !Bears(&head.Object, &record) {
				drifted.Store(true)
				return nil
			}
			return err
		})
	}
	err = group.Wait()
	return !drifted.Load(), err
}

// Bears reports whether an object, which may be nil, is the recorded one.
func Bears(object *entry.Object, record *entry.Record) bool {
	if object == nil {
		return false
	}
	// Servers on file systems make up the ETags and sizes of markers.
	return record.Path.IsDir() && record.Size == 0 || object.Size == record.Size && transfer.SameETag(object.ETag, record.DestETag)
}

// Audit holds every record against a full listing, and returns how many it queued
// for another look. It changes no record's object, so it may run beside transfers:
// a doubt that came of a race costs one request. Objects without a record are kept
// as strangers, to be looked at before they are ever replaced.
func Audit(ctx context.Context, db *state.DB, destination store.Reader) (doubted int, err error) {
	listing, err := state.NewInventory()
	if err != nil {
		return 0, err
	}
	defer listing.Close()
	if err := destination.List(ctx, listing.AddAll); err != nil {
		return 0, err
	}
	err = db.Walk(entry.Root, true, func(records []entry.Record) error {
		var drifted []entry.Record
		for i := range records {
			if records[i].DestETag == "" {
				continue
			}
			object, err := listing.Take(records[i].Key)
			if err != nil {
				return err
			}
			if !Bears(object, &records[i]) {
				drifted = append(drifted, records[i])
			}
		}
		doubted += len(drifted)
		return cmp.Or(db.Doubt(drifted), context.Cause(ctx))
	})
	if err != nil {
		return doubted, err
	}
	return doubted, db.FinishAudit(listing, time.Now())
}
