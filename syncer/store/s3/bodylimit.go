package s3

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// A gateway may limit the size of a request, as nginx does with client_max_body_size. It does not say to what.

const bodyLimitCure = "raise the limit of the gateway before the server (in nginx, client_max_body_size)"

// bodyTooLarge explains a 413, and halves the size of later bodies as far as parts allow.
func (b *Bucket) bodyTooLarge(refused *Error, size int64) error {
	failure := refused.diagnosed(diagnosis{meaning: errors.Join(store.ErrRejected, store.ErrTooLarge), cure: bodyLimitCure})
	failure.Err = fmt.Errorf("a request of %s is more than the endpoint takes: %w", sizeText(size), refused)
	if size <= minPartSize {
		failure.Cure += " to over 5 MiB, the least that partSize can be"
		return failure
	}
	smaller := smallerBody(size)
	for {
		largest := b.learned.largestBody.Load()
		if largest != 0 && largest <= smaller {
			return failure
		}
		if b.learned.largestBody.CompareAndSwap(largest, smaller) {
			b.notify(fmt.Sprintf("the endpoint refuses a request of %s as too large (413), so files go in parts of %s",
				sizeText(size), sizeText(smaller)))
			return failure
		}
	}
}

func smallerBody(refused int64) int64 { return max(refused/2/mib*mib, minPartSize) }

func sizeText(size int64) string { return humanize.IBytes(uint64(size)) }

// putWithinLimit is for a catalog's segment, which goes in parts only if it must.
func (b *Bucket) putWithinLimit(ctx context.Context, target store.Target, body store.Body) (written store.Written, err error) {
	for {
		largest := b.learned.largestBody.Load()
		if largest == 0 || body.Size <= largest {
			written, err = b.putWhole(ctx, target, body)
		} else {
			written, err = b.putInParts(ctx, target, body)
		}
		if !errors.Is(err, store.ErrTooLarge) || b.learned.largestBody.Load() == largest {
			return written, err
		}
	}
}

// putInParts sends one small part after another, since each is held in memory.
func (b *Bucket) putInParts(ctx context.Context, target store.Target, body store.Body) (store.Written, error) {
	partSize := max(minPartSize, divideUp(body.Size, maxParts))
	return b.writeInParts(ctx, target, body.Size, partSize, func(upload *entry.Upload) (err error) {
		source := body.Open()
		for i := range upload.Parts {
			part := &upload.Parts[i]
			content := make([]byte, part.Size)
			if _, err := io.ReadFull(source, content); err != nil {
				return err
			}
			part.ETag, err = b.PutPart(ctx, upload, part.Number, bodyOf(content, entry.MD5))
			if err != nil {
				return err
			}
		}
		return nil
	})
}
