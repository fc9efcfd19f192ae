package s3

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// ThawTier is how fast an object is thawed, and so at what price.
type ThawTier string

const (
	StandardThaw  ThawTier = "standard"
	BulkThaw      ThawTier = "bulk"
	ExpeditedThaw ThawTier = "expedited"
)

var thawTiers = map[ThawTier]types.Tier{
	StandardThaw: types.TierStandard, BulkThaw: types.TierBulk, ExpeditedThaw: types.TierExpedited,
}

// ThawTerms are those on which a source asks for archived objects.
type ThawTerms struct {
	Tier ThawTier
	Days int32 // how long a thawed copy stays readable, and is charged for
}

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
	terms := s.Bucket.opts.ThawTerms
	s.Bucket.notify(fmt.Sprintf(
		"%d objects of %s (%d bytes) are archived; those that the destination lacks are thawed (%s tier, for %s) and waited for",
		count.Load(), humanize.IBytes(uint64(bytes.Load())), bytes.Load(), terms.Tier, english.Plural(int(terms.Days), "day", "")))
	return nil
}

// thaw returns nil once the object can be read.
func (s *Source) thaw(ctx context.Context, bytes *objectBytes) error {
	// Some servers record an archive class and serve the bytes all the same.
	err := bytes.ReadAt(ctx, make([]byte, 1), 0)
	if !errors.Is(err, store.ErrArchived) || !s.Thaw {
		return err
	}
	terms := s.Bucket.opts.ThawTerms
	err = s.Bucket.requestThaw(ctx, bytes.object, &terms.Days)
	if codeOf(err) == "InvalidArgument" {
		// Intelligent-Tiering thaws for good, and refuses a number of days.
		err = s.Bucket.requestThaw(ctx, bytes.object, nil)
	}
	if err == nil || codeOf(err) == "RestoreAlreadyInProgress" {
		return store.ErrThawing
	}
	err = fmt.Errorf("ask for it to be thawed: %w", err)
	switch {
	case errors.Is(err, store.ErrDenied):
		return entry.WithCure(err, "grant these credentials s3:RestoreObject")
	case errors.Is(err, store.ErrRejected) && terms.Tier != StandardThaw:
		return entry.WithCure(err, "set thawTier: standard, since not every archive class has the "+string(terms.Tier)+" tier")
	}
	return err
}

func (b *Bucket) requestThaw(ctx context.Context, object entry.Ref, days *int32) error {
	op := &operation{key: b.fullKey(object.Key), vet: vetReceipt}
	options := []sdkOption{withContentMD5}
	if element := b.provider.ThawJobElement; element != "" {
		options = append(options, withElementRenamed("GlacierJobParameters", element))
	}
	return b.do(ctx, bySDK(b, op, sdkCall[sdk.RestoreObjectInput, sdk.RestoreObjectOutput]{
		method: (*sdk.Client).RestoreObject,
		input: &sdk.RestoreObjectInput{
			Bucket:    &b.opts.Bucket,
			Key:       &op.key,
			VersionId: optional(versionQuery(object).Get(versionParameter)),
			RestoreRequest: &types.RestoreRequest{
				Days:                 days,
				GlacierJobParameters: &types.GlacierJobParameters{Tier: thawTiers[b.opts.ThawTerms.Tier]},
			},
		},
		options: options,
	}))
}
