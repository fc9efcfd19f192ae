package job

import (
	"context"
	"time"

	"sync-agent/state"
	"sync-agent/syncer/store/s3"
)

// rememberQuirks tells the job's buckets what earlier runs found out about their servers, and saves what this one adds.
func (w *Wiring) rememberQuirks(db *state.DB) error {
	var buckets []*s3.Bucket
	if source := w.ends.sourceBucket; source != nil {
		buckets = append(buckets, source.Bucket)
	}
	if bucket := w.ends.destinationBucket; bucket != nil {
		buckets = append(buckets, bucket)
	}
	for _, bucket := range buckets {
		known, err := db.Quirks(bucket.AsConfigured(), time.Now())
		if err != nil {
			return err
		}
		if err := bucket.Recall(context.Background(), known); err != nil {
			return err
		}
		w.onClose(func() {
			if found := bucket.Quirks(); found != known {
				_ = db.SaveQuirks(bucket.AsConfigured(), found, time.Now()) // otherwise the next run finds them out again
			}
		})
	}
	return nil
}
