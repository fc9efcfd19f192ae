package job

import (
	"context"
	"fmt"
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
		// Whoever changes partSize may have raised a gateway's limit, and expects the new size to be tried.
		remote := fmt.Sprint(bucket.AsConfigured(), " ", int64(w.Config.PartSize))
		known, err := db.Quirks(remote, time.Now())
		if err != nil {
			return err
		}
		if err := bucket.Recall(context.Background(), known); err != nil {
			return err
		}
		w.onClose(func() {
			if found := bucket.Quirks(); found != known {
				_ = db.SaveQuirks(remote, found, time.Now()) // otherwise the next run finds them out again
			}
		})
	}
	return nil
}
