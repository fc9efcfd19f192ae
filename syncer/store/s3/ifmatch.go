package s3

import (
	"context"
	"errors"

	"sync-agent/state/entry/lazyregexp"
	"sync-agent/syncer/store"
)

// Ceph compares a write's If-Match with the bare ETag, and so refuses the quoted form that HTTP asks for.
// In a bucket with versions, Ceph 16 compares it with the version that is yet to be written, and so refuses any.

// cephRequestID ends in the names of a gateway and a zone.
var cephRequestID = lazyregexp.New(`^tx[0-9a-f]{21}-[0-9a-f]{10}-.`)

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
	err := b.lookAtTarget(ctx, op)
	switch {
	case errors.Is(err, store.ErrPrecondition):
		return refusal
	case err != nil && !errors.Is(err, store.ErrDenied):
		return err
	}
	op.otherIfMatch = !op.otherIfMatch
	err = op.send(ctx, b.route.Load())
	if err == nil {
		b.learned.otherIfMatch.Store(op.otherIfMatch)
	}
	if b.mayBeMisspelled(op, err) && b.isCephs(err) {
		return b.tryWithoutIfMatch(ctx, op, err)
	}
	return err
}

// tryWithoutIfMatch goes by a look alone. That is only for Ceph, whose looks are never stale: on
// another server, the refusals might be right and the looks wrong.
func (b *Bucket) tryWithoutIfMatch(ctx context.Context, op *operation, refusal error) error {
	err := b.lookAtTarget(ctx, op)
	switch {
	case errors.Is(err, store.ErrPrecondition), errors.Is(err, store.ErrDenied):
		return refusal
	case err != nil:
		return err
	}
	op.sendsCondition = false
	if err := op.send(ctx, b.route.Load()); err != nil {
		return err
	}
	b.learned.noIfMatch.Store(true)
	b.learned.wroteWithoutCondition.Store(true)
	return nil
}

// isCephs reports whether a refusal is Ceph's, by its request ID or by the profile.
func (b *Bucket) isCephs(err error) bool {
	refused, ok := errors.AsType[*Error](err)
	return ok && (b.provider.BareIfMatch || cephRequestID.MatchString(refused.requestID))
}
