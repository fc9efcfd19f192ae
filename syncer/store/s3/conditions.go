package s3

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"sync-agent/syncer/store"
)

func (p *Provider) setCondition(header http.Header, condition store.Condition) {
	switch {
	case condition.IfAbsent && p.CreateOnlyHeader != "":
		header[p.CreateOnlyHeader] = []string{"true"}
	case condition.IfAbsent:
		header["If-None-Match"] = []string{"*"}
	case condition.IfETag != "":
		header["If-Match"] = []string{quoted(condition.IfETag)}
	}
}

// sends reports whether the server is thought to take the condition.
func (b *Bucket) sends(condition store.Condition) bool {
	if condition.IfAbsent {
		return !b.noCreateOnly.Load()
	}
	return !b.noIfMatch.Load()
}

// dropCondition stops sending a condition that the server does not implement.
func (b *Bucket) dropCondition(r *request, sent *http.Request) bool {
	switch {
	case r.copies():
		return false // it may be the copy that is not implemented; the bytes are then sent
	case r.condition.IfAbsent && sent.Header.Get("If-None-Match") != "":
		b.noCreateOnly.Store(true)
	case r.condition.IfETag != "" && sent.Header.Get("If-Match") != "":
		b.noIfMatch.Store(true)
	default:
		return false
	}
	return true
}

func (r *request) copies() bool { return r.header.Get("X-Amz-Copy-Source") != "" }

// lookFirst tests a condition by hand where the engine relies on it and the
// server will not: in a copy, or after the server has refused the header.
func (b *Bucket) lookFirst(ctx context.Context, r *request) error {
	switch {
	case r.condition == (store.Condition{}), b.sends(r.condition) && (b.provider.ConditionalCopy || !r.copies()):
		return nil
	case r.condition.Strict:
		return errChanged
	case b.provider.CreateOnly != Enforced:
		return nil
	}
	var etag string
	err := b.try(ctx, &request{method: http.MethodHead, key: r.key}, func(reply *http.Response) error {
		etag = bare(reply.Header.Get("Etag"))
		return nil
	})
	switch {
	case errors.Is(err, store.ErrDenied):
		return nil
	case err != nil && !errors.Is(err, store.ErrNotFound):
		return err
	case !strings.EqualFold(etag, r.condition.IfETag):
		return errChanged
	}
	return nil
}
