package job

import (
	"context"

	"sync-agent/configs"
	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
	"sync-agent/syncer/store/s3"
	"sync-agent/watcher/filter"
)

// History is the catalogs' history at a location, and the objects that it tells of. It needs no state.
type History struct {
	*catalog.History
	// Location has its prefix spelled as keys are.
	Location configs.Location

	config  *configs.Job
	buckets map[entry.Key]*s3.Bucket // by prefix
}

// OpenHistory takes a location whose prefix may be spelled as it was on disk.
func OpenHistory(ctx context.Context, config *configs.Job, location configs.Location) (*History, error) {
	naming, err := entry.NewNaming(config.NameEncoding)
	if err != nil {
		return nil, err
	}
	location.Prefix = string(naming.Spell(entry.Path(location.Prefix)))
	h := &History{Location: location, config: config, buckets: map[entry.Key]*s3.Bucket{}}
	bucket, err := h.bucketAt(ctx, entry.Key(location.Prefix))
	if err != nil {
		return nil, err
	}
	err = bucket.Check(ctx)
	if err == nil {
		h.History, err = catalog.OpenHistory(ctx, bucket.Whole(), bucket.Prefix())
	}
	if err != nil {
		bucket.Close()
		return nil, err
	}
	return h, nil
}

func (h *History) bucketAt(ctx context.Context, prefix entry.Key) (*s3.Bucket, error) {
	if bucket, isOpen := h.buckets[prefix]; isOpen {
		return bucket, nil
	}
	location := h.Location
	location.Prefix = string(prefix)
	bucket, err := openForView(ctx, h.config, location)
	if err == nil {
		h.buckets[prefix] = bucket
	}
	return bucket, err
}

// Objects are those of the job with that prefix.
func (h *History) Objects(ctx context.Context, base entry.Key) (catalog.Objects, error) {
	bucket, err := h.bucketAt(ctx, base)
	if err != nil {
		return nil, err
	}
	everything, err := filter.New(filter.Options{})
	return &s3.Source{Bucket: bucket, Filter: everything, HeadOnly: true}, err
}

func (h *History) Close() {
	h.History.Close()
	for _, bucket := range h.buckets {
		bucket.Close()
	}
}
