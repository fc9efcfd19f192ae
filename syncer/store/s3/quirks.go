package s3

import (
	"context"
	"fmt"

	"sync-agent/state/entry"
)

// A server is found out by its answers to the job's own requests, and never by objects written
// for the purpose. Nothing that is found out makes the job trust it more than its profile does.

// AsConfigured names the bucket with the settings that its quirks depart from.
func (b *Bucket) AsConfigured() string {
	return fmt.Sprint(b, " ", b.provider.Name, " ", b.opts.Region, " ", b.opts.ConditionalWrites)
}

// Quirks are what the server has shown so far.
func (b *Bucket) Quirks() entry.Quirks {
	learned := &b.learned
	// A write may be "not implemented" for another reason than its condition.
	droppingHelped := learned.wroteWithoutCondition.Load()
	quirks := entry.Quirks{
		ListV1:        learned.listV1.Load() && !b.provider.ListV1,
		PlainListings: learned.listPlain.Load() && !b.provider.PlainListings,
		NoCreateOnly:  droppingHelped && learned.noCreateOnly.Load() && b.provider.CreateOnly == Untested,
		NoIfMatch:     droppingHelped && learned.noIfMatch.Load() && b.provider.IfMatch == Untested,
		OtherIfMatch:  learned.otherIfMatch.Load(),
		LargestBody:   learned.largestBody.Load(),
	}
	if region := b.route.Load().region; region != b.opts.Region {
		quirks.Region = region
	}
	return quirks
}

// Recall takes up what an earlier run found out. It must come before the first request.
func (b *Bucket) Recall(ctx context.Context, quirks entry.Quirks) error {
	learned := &b.learned
	learned.listV1.Store(quirks.ListV1 || b.provider.ListV1)
	learned.listPlain.Store(quirks.PlainListings || b.provider.PlainListings)
	learned.noCreateOnly.Store(quirks.NoCreateOnly || b.provider.CreateOnly == Absent)
	learned.noIfMatch.Store(quirks.NoIfMatch || b.provider.IfMatch == Absent)
	learned.wroteWithoutCondition.Store(quirks.NoCreateOnly || quirks.NoIfMatch)
	learned.otherIfMatch.Store(quirks.OtherIfMatch)
	learned.largestBody.Store(quirks.LargestBody)
	if quirks.Region == "" {
		return nil
	}
	return b.setRegion(ctx, quirks.Region)
}
