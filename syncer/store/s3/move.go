package s3

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

const (
	// movePartSize keeps each request short enough for any server's time-out.
	movePartSize = 256 * mib
	// partCopiers is how many parts of one object are copied at once.
	partCopiers = 8
	// abortTimeout bounds the clean-up after a failure or an interrupt.
	abortTimeout = 5 * time.Second
)

// moveByHand ends every cure of Move. The object may be the only copy of a deleted file.
const moveByHand = "move the object to another key with the provider's tools (deleting it would lose its bytes), or rename the file"

// Move copies the object on the server, and deletes it once the copy is proven.
func (b *Bucket) Move(ctx context.Context, object *store.Head, to entry.Key) error {
	if err := b.canMove(object, to); err != nil {
		return entry.WithCure(err, moveByHand)
	}
	written, err := b.duplicate(ctx, object, to)
	if err != nil {
		return moveFailure("copy it on the server", "s3:GetObject and s3:PutObject", err)
	}
	if err := b.proveCopy(ctx, object, written); err != nil {
		return moveFailure("check its copy", "s3:GetObject", err)
	}
	if err := b.Delete(ctx, object.Key); err != nil {
		return moveFailure("delete it after copying it", "s3:DeleteObject", err)
	}
	return nil
}

// canMove finds the obstacles that need no request.
func (b *Bucket) canMove(object *store.Head, to entry.Key) error {
	if flaw := b.provider.flaw(b.fullKey(to)); flaw != "" {
		return fmt.Errorf("%s cannot hold its new key: %s", b.provider.Title, flaw)
	}
	switch {
	case to == object.Key:
		return errors.New("its new key is its old one")
	case b.opts.DisableServerCopy:
		return errors.New("moving it takes a copy on the server, and disableServerCopy is set")
	case object.Size > b.provider.MaxCopySize && b.provider.NoPartCopy:
		return fmt.Errorf("%s cannot copy an object of more than %d bytes", b.provider.Title, b.provider.MaxCopySize)
	}
	return nil
}

// moveFailure gives a cure that fits a move. An outage, or an object that has changed, keeps its own.
func moveFailure(step, permissions string, err error) error {
	err = fmt.Errorf("%s: %w", step, err)
	switch {
	case errors.Is(err, store.ErrDenied):
		return entry.WithCure(err, "grant "+permissions+", or "+moveByHand)
	case errors.Is(err, store.ErrArchived):
		return entry.WithCure(err, "thaw it with the provider's tools and run again, or rename the file")
	case errors.Is(err, store.ErrRejected):
		return entry.WithCure(err, moveByHand)
	}
	return err
}

// duplicate copies an object with the metadata that it has.
func (b *Bucket) duplicate(ctx context.Context, object *store.Head, to entry.Key) (store.Written, error) {
	target := store.Target{Key: to, Meta: object.Meta}
	if err := target.Meta.LoadTags(ctx); err != nil {
		return store.Written{}, err
	}
	if object.Size == 0 && entry.Path(to).IsDir() {
		// Servers on file systems do not copy a folder's marker.
		return b.Put(ctx, target, bodyOf(nil, b.provider.Checksum))
	}
	from := pinned(b.Origin(object.Ref(), object.Size))
	if err := b.checkOriginal(ctx, from.origin); err != nil {
		return store.Written{}, err
	}
	written, err := b.copyAnySize(ctx, target, from, object.Size)
	if !errors.Is(err, store.ErrPrecondition) {
		return written, err
	}
	// SeaweedFS refuses the very ETag that it gives for an object uploaded in parts.
	if _, err := b.headUnchanged(ctx, object.Ref()); err != nil {
		return store.Written{}, err
	}
	from.ifMatch = nil
	return b.copyAnySize(ctx, target, from, object.Size)
}

func (b *Bucket) copyAnySize(ctx context.Context, target store.Target, from copySource, size int64) (store.Written, error) {
	if size > b.provider.MaxCopySize {
		return b.copyInParts(ctx, target, from, size)
	}
	return b.copyWhole(ctx, target, from)
}

func (b *Bucket) copyInParts(ctx context.Context, target store.Target, from copySource, size int64) (store.Written, error) {
	partSize := max(min(movePartSize, b.provider.MaxCopySize), divideUp(size, maxParts))
	return b.writeInParts(ctx, target, size, partSize, func(upload *entry.Upload) error {
		copiers, copying := errgroup.WithContext(ctx)
		copiers.SetLimit(partCopiers)
		for i := range upload.Parts {
			part := &upload.Parts[i]
			copiers.Go(func() (err error) {
				part.ETag, err = b.copyPart(copying, upload, part.Number, part.Size, from)
				return err
			})
		}
		return copiers.Wait()
	})
}

// writeInParts makes an upload that nothing records. fill stores its parts, and gives them their ETags.
func (b *Bucket) writeInParts(
	ctx context.Context, target store.Target, size, partSize int64, fill func(*entry.Upload) error,
) (_ store.Written, err error) {
	upload := &entry.Upload{Key: target.Key, PartSize: partSize, Began: time.Now()}
	for offset := int64(0); offset < size; offset += partSize {
		upload.Parts = append(upload.Parts, entry.Part{Number: len(upload.Parts) + 1, Size: min(partSize, size-offset)})
	}
	upload.ID, err = b.Begin(ctx, target, upload)
	if err != nil {
		return store.Written{}, err
	}
	defer func() {
		if err != nil {
			b.abandon(ctx, upload)
		}
	}()
	if err := fill(upload); err != nil {
		return store.Written{}, err
	}
	return b.Complete(ctx, target, upload, entry.Checksum{})
}

// abandon aborts an upload that nothing records, also after an interrupt.
func (b *Bucket) abandon(ctx context.Context, upload *entry.Upload) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortTimeout)
	defer cancel()
	_ = b.Abort(ctx, upload) // the caller reports why the upload failed
}

func divideUp(size, by int64) int64 { return (size + by - 1) / by }

// proveCopy looks at the copy and then at the original. Some servers ignore the condition on
// a copy's source, so only an original that is still unchanged shows which bytes were copied.
func (b *Bucket) proveCopy(ctx context.Context, object *store.Head, written store.Written) error {
	copied, err := b.headUnchanged(ctx, written.Ref)
	if err != nil {
		return err
	}
	original, err := b.headUnchanged(ctx, object.Ref())
	if err != nil {
		return err
	}
	switch {
	case copied.Size != object.Size:
		return fmt.Errorf("%w: the copy has %d bytes, not %d", store.ErrRejected, copied.Size, object.Size)
	case len(written.Dropped) > 0:
		return fmt.Errorf("%w: the copy lacks its %s", store.ErrRejected, strings.Join(written.Dropped, ", "))
	case !maps.Equal(copied.Meta.User, original.Meta.User):
		return fmt.Errorf("%w: the copy has other metadata", store.ErrRejected)
	}
	return nil
}

// headUnchanged fails with store.ErrPrecondition if the key holds another object by now.
func (b *Bucket) headUnchanged(ctx context.Context, object entry.Ref) (*store.Head, error) {
	head, err := b.Head(ctx, object.Key)
	if err != nil {
		return nil, err
	}
	if !entry.SameETag(head.ETag, object.ETag) {
		return nil, errChanged
	}
	return head, nil
}
