package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"errors"
	"io"
	"net/http"
	"sync/atomic"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// A server of unknown make may ignore Content-MD5, as moto does, and store bytes that were damaged on the
// way. Its ETag is then the MD5 of those. But some servers' ETags only look like MD5s, so one that differs proves nothing alone.

var errEchoDiffers = &entry.Failure{
	Class: entry.Transient, Err: errors.New("the server has stored other bytes than were sent"), Cure: damageCure,
}

// echoes is what is known of whether ETags are the MD5s of what the server received.
type echoes struct {
	objectsOpaque atomic.Bool
	partsOpaque   atomic.Bool
	partsEchoed   atomic.Bool
}

// comparesEchoes is false where the profile knows that the checksum is enforced.
func (b *Bucket) comparesEchoes(algorithm entry.Algorithm) bool {
	return b.provider.Name == generic && algorithm == entry.MD5
}

// echoOf is the MD5 that a write's ETag states, or nil.
func echoOf(op *operation) []byte {
	if hasOpaqueETag(op.reply.header) {
		return nil
	}
	return md5Of(op.etag).Sum
}

// provingObject reads an object back if its ETag is not its MD5, and has it sent again if it is damaged.
func (b *Bucket) provingObject(op *operation, body store.Body) *operation {
	if !b.comparesEchoes(body.Checksum.Algorithm) {
		return op
	}
	known := &b.learned.echoes
	return op.then(func(ctx context.Context, err error) error {
		if err != nil || known.objectsOpaque.Load() || body.Size == 0 {
			return err
		}
		if echo := echoOf(op); echo == nil || bytes.Equal(echo, body.Checksum.Sum) {
			return nil
		}
		// A further try must replace what this one has stored.
		if op.condition.IsSet() {
			op.condition = store.Condition{IfETag: op.etag}
		}
		stored, err := b.tryHashing(ctx, op.key, op.etag)
		switch {
		case errors.Is(err, store.ErrDenied), err == nil && bytes.Equal(stored, body.Checksum.Sum):
			known.objectsOpaque.Store(true)
			return nil
		case err != nil:
			return err
		}
		return errEchoDiffers
	})
}

// tryHashing downloads an object for its MD5.
func (b *Bucket) tryHashing(ctx context.Context, key, etag string) ([]byte, error) {
	hasher := md5.New()
	expected := expectation{etag: etag, size: entry.UnknownSize}
	err := b.try(ctx, b.readOperation(key, expected, request{method: http.MethodGet}, func(r *reply) error {
		if _, err := io.Copy(hasher, r.stream); err != nil {
			return networkFailure(err)
		}
		return nil
	}))
	return hasher.Sum(nil), err
}

// provingPart has a part sent again if its ETag is not its MD5, since a part cannot be read back.
// If that happens twice before any part's has been, the server's ETags are of another kind.
func (b *Bucket) provingPart(op *operation, body store.Body) *operation {
	if !b.comparesEchoes(body.Checksum.Algorithm) {
		return op
	}
	known := &b.learned.echoes
	differedBefore := false
	return op.then(func(_ context.Context, err error) error {
		if err != nil {
			return err
		}
		echo := echoOf(op)
		switch {
		case echo == nil:
			return nil
		case bytes.Equal(echo, body.Checksum.Sum):
			known.partsEchoed.Store(true)
			return nil
		case !known.partsEchoed.Load() && (differedBefore || known.partsOpaque.Load()):
			known.partsOpaque.Store(true)
			return nil
		}
		differedBefore = true
		return errEchoDiffers
	})
}
