package s3

import (
	"context"
	"fmt"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// Some servers, as Ceph 16 and moto, ignore the condition on a copy's source, and copy whichever version is there.
// Unless the profile knows better, looks at the original stand in for it: if that has not changed by the end of a
// request, the request copied the version that was meant.

// checkOriginal fails with store.ErrPrecondition or store.ErrNotFound if the version is no longer at its key.
func (b *Bucket) checkOriginal(ctx context.Context, from *store.Origin) error {
	if b.provider.EnforcesCopyPin || from.CheckUnchanged == nil {
		return nil
	}
	return from.CheckUnchanged(ctx)
}

// checkBeforeCopy keeps another version from reaching the target at all, unless it comes in the moment that follows.
func (b *Bucket) checkBeforeCopy(ctx context.Context, target store.Target, from *store.Origin) error {
	if b.isSeenBeforeCopy(target, from) {
		return nil
	}
	return b.checkOriginal(ctx, from)
}

func (b *Bucket) isSeenBeforeCopy(target store.Target, from *store.Origin) bool {
	testedByCondition := b.isOriginal(target.Key, from) && target.IfETag != ""
	return from.JustSeen || target.OriginalJustSeen || testedByCondition
}

// LooksAtOriginal expects a copy to have its original's ETag, unless that was uploaded in parts.
func (r Rehearsal) LooksAtOriginal(target *store.Target, from *store.Origin) (looks int64) {
	b := r.bucket
	if b.provider.EnforcesCopyPin {
		return 0
	}
	if target == nil {
		return 1
	}
	if !b.isSeenBeforeCopy(*target, from) {
		looks++
	}
	if strings.Contains(from.ETag, "-") && !b.isOriginal(target.Key, from) {
		looks++
	}
	return looks
}

// checkAfterCopy needs no look if the copy has the original's ETag.
func (b *Bucket) checkAfterCopy(ctx context.Context, written store.Written, from *store.Origin) error {
	if entry.SameETag(written.ETag, from.ETag) || b.isOriginal(written.Key, from) {
		return nil
	}
	if err := b.checkOriginal(ctx, from); err != nil {
		return fmt.Errorf("%w: %w", store.ErrOriginalChanged, err)
	}
	return nil
}

func (b *Bucket) isOriginal(key entry.Key, from *store.Origin) bool {
	return from.Bucket == b.opts.Bucket && from.Key == b.fullKey(key)
}
