package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sync-agent/cmd/internal/job"
	"sync-agent/syncer/catalog"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/s3"
)

// examineHistory says how far back the catalog goes. No answer keeps a job from running.
func examineHistory(ctx context.Context, wiring *job.Wiring, bucket *s3.Bucket) store.Finding {
	finding := store.Finding{Name: "history", Grade: store.Notable}
	oldest, err := oldestMoment(pace.Impatient(ctx), bucket)
	switch {
	case err != nil:
		finding.Detail = fmt.Sprintf("it is not known how far back the catalog goes: %v", err)
	case !oldest.IsZero():
		finding.Grade = store.Good
		finding.Detail = "the oldest moment is " + catalog.FormatMoment(oldest) +
			"; a file that has changed since then comes back for as long as the bucket keeps its old version"
	case !wiring.Config.Catalog:
		finding.Detail = "the job keeps no catalog, so no earlier moment can be restored"
		finding.Cure = "remove catalog: false"
	default:
		finding.Grade = store.Good
		finding.Detail = "there is no moment yet; each sync from a directory that changes something makes one"
	}
	return finding
}

func oldestMoment(ctx context.Context, bucket *s3.Bucket) (time.Time, error) {
	history, err := catalog.OpenHistory(ctx, bucket.Whole(), bucket.Prefix())
	if err != nil {
		return time.Time{}, err
	}
	defer history.Close()
	if slices.Contains(history.Forbidden, bucket.Prefix()) {
		return time.Time{}, errors.New("the credentials may not list it")
	}
	return history.Oldest(ctx)
}
