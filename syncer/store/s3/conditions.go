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

// emulateCondition tests a condition with a HEAD, unless the server is known to test it.
func (b *Bucket) emulateCondition(ctx context.Context, op *operation) error {
	if !b.needsLook(op) {
		return nil
	}
	if op.condition.Strict && !b.mayTest(op) {
		return errChanged
	}
	if err := b.lookAtTarget(ctx, op); !errors.Is(err, store.ErrDenied) {
		return err
	}
	return nil
}

// lookAtTarget fails with store.ErrPrecondition if a HEAD shows that the operation's condition does not hold.
func (b *Bucket) lookAtTarget(ctx context.Context, op *operation) error {
	head := b.headOperation(op.key)
	err := b.try(ctx, head)
	var etag string // stays empty if the key is free, as IfETag is under IfAbsent
	switch {
	case err == nil:
		etag = head.reply.etag()
	case !errors.Is(err, store.ErrNotFound):
		return err
	}
	if !entry.SameETag(etag, op.condition.IfETag) {
		return errChanged
	}
	return nil
}
