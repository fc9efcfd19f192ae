package s3

import (
	"context"
	"errors"
	"net/http"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

func (p *Provider) setCondition(header http.Header, condition store.Condition) {
	switch {
	case condition.IfAbsent && p.CreateOnlyHeader != "":
		header[p.CreateOnlyHeader] = []string{"true"}
	case condition.IfAbsent:
		header["If-None-Match"] = []string{"*"}
	case condition.IfETag != "" && p.BareIfMatch:
		header["If-Match"] = []string{condition.IfETag}
	case condition.IfETag != "":
		header["If-Match"] = []string{quoted(condition.IfETag)}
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
	mayTest := op.sendsCondition && (b.provider.ConditionalCopy || !op.copies)
	enforces := b.provider.enforces(op.condition)
	if enforces || op.condition.Strict {
		return !mayTest
	}
	return !op.condition.JustSeen
}

// emulateCondition tests a condition with a HEAD, unless the server is known to test it.
func (b *Bucket) emulateCondition(ctx context.Context, op *operation) error {
	if !b.needsLook(op) {
		return nil
	}
	if op.condition.Strict {
		return errChanged
	}
	head := b.headOperation(op.key)
	err := b.try(ctx, head)
	var etag string // stays empty if the key is free, as IfETag is under IfAbsent
	switch {
	case err == nil:
		etag = head.reply.etag()
	case errors.Is(err, store.ErrDenied):
		return nil
	case !errors.Is(err, store.ErrNotFound):
		return err
	}
	if !entry.SameETag(etag, op.condition.IfETag) {
		return errChanged
	}
	return nil
}
