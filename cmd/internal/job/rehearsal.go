package job

import (
	"context"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/s3"
)

func (w *Wiring) rehearsal() store.Rehearsal {
	rehearsal := store.Rehearsal{
		Forecast:      w.options.Forecast,
		Empty:         w.ends.takenForEmpty,
		Thaws:         w.Config.Thaw,
		FetchedOnOpen: s3.FetchedOnOpen,
	}
	if bucket := w.ends.destinationBucket; bucket != nil {
		rehearsal.Server = bucket.Rehearsal()
	}
	return rehearsal
}

// DestinationBucket is nil unless the destination is a bucket.
func (w *Wiring) DestinationBucket() *s3.Bucket { return w.ends.destinationBucket }

// TakeForEmpty has a dry run ask its destination nothing. It comes before Open.
func (w *Wiring) TakeForEmpty() {
	w.ends.takenForEmpty = true
	if settings := w.ends.catalog; settings != nil {
		settings.Bucket = noCatalogs{prefix: settings.Prefix, forecast: w.options.Forecast}
	}
}

// noCatalogs is an empty bucket, as a catalog's reader sees it.
type noCatalogs struct {
	prefix   entry.Key
	forecast *store.Forecast
}

// List counts no request under the job's own prefix, which a run's first request shows to be empty.
func (n noCatalogs) List(_ context.Context, prefix, _ entry.Key, _ bool, _ func([]entry.Object, []entry.Key) bool) error {
	if !strings.HasPrefix(string(prefix), string(n.prefix)) {
		n.forecast.Count(store.ListRequest, 1)
	}
	return nil
}

func (noCatalogs) Head(context.Context, entry.Key) (*store.Head, error) {
	return nil, store.ErrNotFound
}

func (noCatalogs) Read(context.Context, entry.Ref, []byte, int64) error { return store.ErrNotFound }
