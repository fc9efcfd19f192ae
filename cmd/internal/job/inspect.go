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
	restore := &catalog.Source{
		Objects: &s3.Source{Bucket: w.ends.destinationBucket, Filter: w.Filter, HeadOnly: true},
		Bucket:  settings.Bucket,
		Prefix:  settings.Prefix,
		Span:    settings.Span,
		Filter:  w.Filter,
	}
	jobs := []entry.JobID{entry.JobID(w.Config.JobID), w.Identity.HostID(), w.Identity.FleetID()}
	return catalog.Inspect(settings, restore, jobs, index)
}
