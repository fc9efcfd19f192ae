package job

import (
	"context"
	"time"

	"sync-agent/configs"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store/s3"
)

// OpenForPrune opens a location with the job's limits and encryption. It needs no state, and takes no lock.
func OpenForPrune(ctx context.Context, config *configs.Job, location configs.Location) (*s3.Bucket, error) {
	options := pace.Options{
		Concurrency:   int(config.Concurrency),
		StallTimeout:  time.Duration(config.StallTimeout),
		OutageTimeout: time.Duration(config.OutageTimeout),
	}
	if limit := config.Limit(); limit != nil {
		options.Limits = pace.Limits{limit}
	}
	bucket, err := openBucketAt(ctx, location, s3.Options{
		Pace:                 pace.NewEndpoint(options),
		ServerSideEncryption: config.ServerSideEncryption,
		KMSKeyID:             config.KMSKeyID,
	})
	if err != nil {
		return nil, err
	}
	if err := bucket.Check(ctx); err != nil {
		bucket.Close()
		return nil, err
	}
	return bucket, nil
}
