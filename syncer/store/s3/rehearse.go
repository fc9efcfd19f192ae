package s3

import (
	"context"
	"net/http"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// FetchedOnOpen is as in store.Rehearsal.
const FetchedOnOpen = smallObject

// IsNoBucket reports whether the server has said that the bucket does not exist.
func IsNoBucket(err error) bool { return codeOf(err) == "NoSuchBucket" }

// Rehearsal is a bucket as a store.Server.
type Rehearsal struct{ bucket *Bucket }

func (b *Bucket) Rehearsal() Rehearsal { return Rehearsal{bucket: b} }

func (r Rehearsal) CheckMeta(target store.Target) (dropped []string, err error) {
	meta, err := r.bucket.storableMeta(target)
	return meta.Lost, err
}

func (r Rehearsal) CheckKey(ctx context.Context, key entry.Key) error {
	return r.bucket.checkWritable(ctx, key)
}

func (r Rehearsal) CopyMakes(change store.HeaderChange) bool { return r.bucket.copyMakes(change) }

func (r Rehearsal) LooksFirst(condition store.Condition, copies bool) bool {
	b := r.bucket
	return b.needsLook(&operation{condition: condition, copies: copies, sendsCondition: b.takesCondition(condition)})
}

// LooksAfter expects the server to keep all that it is sent.
func (r Rehearsal) LooksAfter(target store.Target, kind store.Request) (looks []store.Request) {
	b := r.bucket
	for range b.suspectNames(target.Key) {
		looks = append(looks, store.ListRequest)
	}
	if b.mayBeCleaned(target.Key) {
		looks = append(looks, store.ListRequest)
	}
	sent, _ := b.storableMeta(target) // CheckMeta has let it pass
	how := wayOf(kind).to(target.Key)
	features := featuresOf(&sent)
	if b.keepsAll(how, features) {
		return looks
	}
	for _, name := range features {
		if name != oddText {
			b.learned.kept.Store(feature{how, name}, true)
		}
	}
	return append(looks, store.HeadRequest)
}

func wayOf(write store.Request) way {
	if write == store.CopyRequest {
		return byCopy
	}
	if write == store.MultipartRequest {
		return byParts
	}
	return byPut
}

// countRead is for a dry run, all of whose requests are reads.
func (b *Bucket) countRead(op *operation, request *http.Request, began time.Time) {
	kind := store.ListRequest
	switch {
	case request.Method == http.MethodHead:
		kind = store.HeadRequest
	case op.streams:
		kind = store.GetRequest
	}
	b.opts.Forecast.Answered(kind, time.Since(began))
}
