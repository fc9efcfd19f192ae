package job

import (
	"context"
	"encoding/json"
	"time"

	"sync-agent/configs"
	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
	"sync-agent/syncer/store/s3"
	"sync-agent/watcher/localfs"
)

// keepCatalog is for a tree that goes to a bucket.
func (w *Wiring) keepCatalog(bucket *s3.Bucket) {
	filters, _ := json.Marshal(w.Rules.Filter) // plain values always marshal
	w.ends.catalog = &catalog.Settings{
		Off:          !w.Config.Catalog,
		Archive:      w.Config.Deletes == configs.Archive,
		Bucket:       bucket.Whole(),
		Prefix:       bucket.Prefix(),
		Span:         w.ends.span,
		Source:       w.Identity.Source,
		Snapshot:     w.Config.TakesSnapshots(),
		Filters:      filters,
		FollowsLinks: w.Rules.Links == localfs.FollowLinks,
		SkipsLinks:   w.Rules.Links == localfs.SkipLinks,
	}
}

// Catalog is nil unless the job keeps one.
func (w *Wiring) Catalog() *catalog.Settings {
	if settings := w.ends.catalog; settings != nil && !settings.Off {
		return settings
	}
	return nil
}

// readCatalog is for a bucket that goes to a directory.
func (w *Wiring) readCatalog(source *s3.Source) *catalog.Source {
	source.SkipReserved = false // they show where the catalogs are
	w.ends.restore = &catalog.Source{
		Objects: source,
		Bucket:  source.Bucket.Whole(),
		Prefix:  source.Bucket.Prefix(),
		Span:    w.ends.span,
		Filter:  w.Filter,
		Choice:  w.options.Choice,
	}
	w.onClose(w.ends.restore.Close)
	return w.ends.restore
}

// PickFile is for a job whose source may name one file of a bucket. If it does, the job
// gets that file's folder for its source, and the name is returned.
func PickFile(ctx context.Context, config *configs.Job, at time.Time) (name entry.Path, err error) {
	naming, err := entry.NewNaming(config.NameEncoding)
	if err != nil {
		return "", err
	}
	config.From.Prefix = string(naming.Spell(entry.Path(config.From.Prefix))) // it may have been typed as it was on disk
	bucket, err := openForView(ctx, config, config.From)
	if err != nil {
		return "", err
	}
	defer bucket.Close()
	if err := bucket.Check(ctx); err != nil {
		return "", err
	}
	isFile, err := catalog.NamesFile(ctx, bucket.Whole(), bucket.Prefix(), at)
	dir, file := entry.Path(bucket.Prefix()).Bare().Split()
	if !isFile && err == nil {
		file, isFile, err = catalog.FileBesideFolder(ctx, bucket.Whole(), dir, file)
	}
	if !isFile {
		return "", err
	}
	config.From.Prefix = string(dir)
	return entry.Path(file), nil
}
