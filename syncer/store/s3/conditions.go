package s3

import (
	"context"
	"errors"
	"net/http"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

func (b *Bucket) setCondition(header http.Header, op *operation) {
	switch {
	case op.condition.IfAbsent && b.provider.CreateOnlyHeader != "":
		header[b.provider.CreateOnlyHeader] = []string{"true"}
	case op.condition.IfAbsent:
		header["If-None-Match"] = []string{"*"}
	case op.condition.IfETag != "":
		header["If-Match"] = []string{b.spelledETag(op)}
	}
}

func (p *Provider) enforces(condition store.Condition) bool {
	if condition.IfAbsent {
		return p.CreateOnly == Enforced
	}
	return p.IfMatch == Enforced
}

// takesCondition reports whether the server is thought to take the condition's header.
func (b *Bucket) takesCondition(condition store.Condition) bool {
	if condition.IfAbsent {
		return !b.learned.noCreateOnly.Load()
	}
	return !b.learned.noIfMatch.Load()
}

// dropCondition stops sending the header of a request that the server says it does not implement.
// It reports whether there was one.
func (b *Bucket) dropCondition(op *operation, sent *http.Request) bool {
	switch {
	case op.forced:
		return false
	case op.copies:
		return false // it may be the copy that is not implemented; the bytes are then sent
	case op.condition.IfAbsent && sent.Header.Get("If-None-Match") != "":
		b.learned.noCreateOnly.Store(true)
	case op.condition.IfETag != "" && sent.Header.Get("If-Match") != "":
		b.learned.noIfMatch.Store(true)
	default:
		return false
	}
	return true
}

// needsLook reports whether neither the server nor a recent look can be relied on to test the condition.
func (b *Bucket) needsLook(op *operation) bool {
	if !op.condition.IsSet() || op.forced {
		return false
	}
	if b.provider.enforces(op.condition) {
		return !b.mayTest(op)
	}
	return op.condition.Strict || !op.condition.JustSeen
}

// mayTest reports whether the server gets a condition that it could test.
func (b *Bucket) mayTest(op *operation) bool {
	return op.sendsCondition && (b.provider.ConditionalCopy || !op.copies)
}

const blindWriteNotice = "these credentials could not look before a write, and the server is not known to enforce conditions, " +
	"so the job may replace what someone else has written; grant s3:ListBucket"

// emulateCondition tests a condition with a look, unless the server is known to test it.
func (b *Bucket) emulateCondition(ctx context.Context, op *operation) error {
	if !b.needsLook(op) {
		return nil
	}
	err := b.lookAtTarget(ctx, op)
	switch {
	case !errors.Is(err, store.ErrDenied):
		return err
	case op.condition.Strict && !b.mayTest(op):
		return errChanged
	case !op.copies: // a copy takes the right to read, so it will be refused
		b.learned.blindWriteNotice.Do(func() { b.notify(blindWriteNotice) })
	}
	return nil
}

// lookAtTarget fails with store.ErrPrecondition if a look shows that the operation's condition does not hold.
func (b *Bucket) lookAtTarget(ctx context.Context, op *operation) error {
	etag, err := b.tryFindingETag(ctx, op.key)
	if err == nil && !entry.SameETag(etag, op.condition.IfETag) {
		return errChanged
	}
	return err
}

// tryFindingETag gives none for a key that is free, as IfETag has none under IfAbsent.
// Credentials that may not read may still list.
func (b *Bucket) tryFindingETag(ctx context.Context, key string) (string, error) {
	head := b.headOperation(key)
	err := b.try(ctx, head)
	switch {
	case err == nil:
		return head.reply.etag(), nil
	case errors.Is(err, store.ErrNotFound):
		return "", nil
	case !errors.Is(err, store.ErrDenied), b.learned.cannotLookByListing.Load():
		return "", err
	}
	page, err := b.tryListingAt(ctx, key)
	if err != nil {
		b.learned.cannotLookByListing.Store(errors.Is(err, store.ErrDenied))
		return "", err
	}
	if listed := page.find(key); listed != nil {
		return unquoted(listed.ETag), nil
	}
	return "", nil
}
