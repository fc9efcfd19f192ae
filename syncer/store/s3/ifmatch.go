package s3

import (
	"context"
	"errors"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// Ceph compares a write's If-Match with the bare ETag, and so refuses the quoted form that HTTP asks for.

// spelledETag is the ETag of an operation's If-Match.
func (b *Bucket) spelledETag(op *operation) string {
	if b.provider.BareIfMatch != op.otherIfMatch {
		return op.condition.IfETag
	}
	return quoted(op.condition.IfETag)
}

// mayBeMisspelled reports whether a write may have been refused for the form of its If-Match.
func (b *Bucket) mayBeMisspelled(op *operation, err error) bool {
	sentIfMatch := op.sendsCondition && op.condition.IfETag != "" && !op.forced
	takesBoth := b.provider.Name == "aws" || b.provider.Software != "" || b.learned.software.Load() != nil
	return sentIfMatch && !takesBoth && codeOf(err) == "PreconditionFailed"
}

// tryOtherSpelling repeats a refused write, unless a look shows that it was refused rightly.
// The repeat has its condition too, so it replaces nothing that the first would not have.
func (b *Bucket) tryOtherSpelling(ctx context.Context, op *operation, refusal error) error {
	head := b.headOperation(op.key)
	err := b.try(ctx, head)
	switch {
	case errors.Is(err, store.ErrNotFound), err == nil && !entry.SameETag(head.reply.etag(), op.condition.IfETag):
		return refusal
	case err != nil && !errors.Is(err, store.ErrDenied):
		return err
	}
	op.otherIfMatch = !op.otherIfMatch
	if err := op.send(ctx, b.route.Load()); err != nil {
		return err
	}
	b.learned.otherIfMatch.Store(op.otherIfMatch)
	return nil
}
