package s3

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/dustin/go-humanize"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// thawDays is how long a thawed copy stays readable, and is charged for.
const thawDays int32 = 7

// announceThaw says how much is archived before any of it is asked for, since retrieval is charged by the byte.
func (s *Source) announceThaw(ctx context.Context) error {
	var count, bytes atomic.Int64
	err := s.Bucket.List(ctx, func(objects []entry.Object) error {
		for i := range objects {
			object := &objects[i]
			if object.Archived && !s.skips(object.Key) && s.Filter.Judge(new(object.AsEntry())) == "" {
				count.Add(1)
				bytes.Add(object.Size)
			}
		}
		return nil
	})
	if err != nil || count.Load() == 0 {
		return err
	}
	s.Bucket.notify(fmt.Sprintf(
		"%d objects of %s (%d bytes) are archived; those that the destination lacks are thawed, for %d days, and waited for",
		count.Load(), humanize.IBytes(uint64(bytes.Load())), bytes.Load(), thawDays))
	return nil
}

// thaw returns nil once the object can be read.
func (s *Source) thaw(ctx context.Context, bytes *objectBytes) error {
	// Some servers record an archive class and serve the bytes all the same.
	err := bytes.ReadAt(ctx, make([]byte, 1), 0)
	if !errors.Is(err, store.ErrArchived) || !s.Thaw {
		return err
	}
	err = s.Bucket.requestThaw(ctx, bytes.object, new(thawDays))
	if codeOf(err) == "InvalidArgument" {
		// Intelligent-Tiering thaws for good, and refuses a number of days.
		err = s.Bucket.requestThaw(ctx, bytes.object, nil)
	}
	if err == nil || codeOf(err) == "RestoreAlreadyInProgress" {
		return store.ErrThawing
	}
	return fmt.Errorf("ask for it to be thawed: %w", err)
}

func (b *Bucket) requestThaw(ctx context.Context, object entry.Ref, days *int32) error {
	op := &operation{key: b.fullKey(object.Key), vet: vetReceipt}
	return b.do(ctx, bySDK(b, op, sdkCall[sdk.RestoreObjectInput, sdk.RestoreObjectOutput]{
		method: (*sdk.Client).RestoreObject,
		input: &sdk.RestoreObjectInput{
			Bucket:    &b.opts.Bucket,
			Key:       &op.key,
			VersionId: optional(versionQuery(object).Get(versionParameter)),
			RestoreRequest: &types.RestoreRequest{
				Days:                 days,
				GlacierJobParameters: &types.GlacierJobParameters{Tier: types.TierStandard},
			},
		},
		options: []sdkOption{withContentMD5},
	}))
}
