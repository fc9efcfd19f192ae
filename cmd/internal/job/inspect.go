package job

import (
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
	"sync-agent/syncer/store/s3"
)

// InspectCatalog returns nil unless the job keeps a catalog. The index may be nil.
func (w *Wiring) InspectCatalog(index *state.Reader) (*catalog.Inspection, error) {
	settings := w.Catalog()
	if settings == nil {
		return nil, nil
	}
	jobs := []entry.JobID{entry.JobID(w.Config.JobID), w.Identity.HostID(), w.Identity.FleetID()}
	return catalog.Inspect(settings, w.RestoreOfDestination(), jobs, index)
}

// RestoreOfDestination is the tree that a restore would make of the job's bucket. It is nil if the destination is none.
func (w *Wiring) RestoreOfDestination() *catalog.Source {
	bucket := w.ends.destinationBucket
	if bucket == nil {
		return nil
	}
	return &catalog.Source{
		Objects: &s3.Source{Bucket: bucket, Filter: w.Filter, HeadOnly: true},
		Bucket:  bucket.Whole(),
		Prefix:  bucket.Prefix(),
		Span:    w.ends.span,
		Filter:  w.Filter,
	}
}
