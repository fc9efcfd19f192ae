package transfer

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"sync-agent/state/entry"
	"sync-agent/syncer/hashing"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

// openParts bounds the parts of the uploads that are open at once, each counted up
// to a sixth of it: enough to fill any link, few enough that files get finished.
const openParts = 192

// multipart is one upload under way.
type multipart struct {
	mover    *Mover
	write    *Write
	upload   *entry.Upload
	onServer map[int]entry.Part // what the server listed when the upload was resumed
	base     *base              // nil if no parts are copied
	copied   atomic.Int64       // bytes
	claim    claim
	chain    md5Chain // nil unless the claim needs it
}

func (m *Mover) putInParts(ctx context.Context, w *Write) (Result, error) {
	content := w.Input.Content
	if !pace.IsUrgent(ctx) {
		weight := min(hashing.CountParts(content.Size, m.PartSize(content)), openParts/6)
		if err := m.uploads.Acquire(ctx, weight); err != nil {
			return Result{}, err
		}
		defer m.uploads.Release(weight)
	}
	u, err := m.openUpload(ctx, w)
	if err != nil {
		return Result{}, err
	}
	err = u.sendParts(ctx)
	if errors.Is(err, store.ErrNoSuchUpload) {
		return Result{}, fmt.Errorf("%w: %w", ErrUploadLost, err)
	}
	if err != nil {
		return Result{}, err
	}
	return u.complete(ctx)
}

// openUpload resumes the write's checkpoint, or begins a new upload.
func (m *Mover) openUpload(ctx context.Context, w *Write) (*multipart, error) {
	base, err := m.findBase(ctx, w)
	if err != nil {
		return nil, err
	}
	onServer, err := m.resume(ctx, w, base)
	if err != nil {
		return nil, err
	}
	partSize := m.partSizeFor(w, base)
	stated, err := m.claimOf(ctx, w.Input, partSize)
	if err != nil {
		return nil, err
	}
	if w.Checkpoint == nil {
		if base == nil && m.followsParts(w.Input.Content, stated.partSize) {
			partSize = stated.partSize
		}
		if err := m.begin(ctx, w, base, partSize); err != nil {
			return nil, err
		}
	}
	u := &multipart{mover: m, write: w, upload: w.Checkpoint, onServer: onServer}
	if base != nil && base.fits(u.upload) {
		u.base = base
	}
	return u, u.expect(stated)
}

// expect gives up a claim that would have parts fetched one after another, because they are too large to hold.
func (u *multipart) expect(stated claim) error {
	switch {
	case !stated.needsChain(u.upload.PartSize):
		u.claim = stated
	case u.mover.reader.budget.Fits(u.upload.PartSize):
		u.claim = stated
		u.chain = newMD5Chain(&u.claim, u.upload)
		// A later run must not carry on from the parts that the chain has dropped.
		return u.mover.checkpoints.save(u.upload)
	}
	return nil
}

// sendParts fills in the parts that the upload lacks.
func (u *multipart) sendParts(ctx context.Context) error {
	parts := make([]entry.Part, hashing.CountParts(u.upload.Entry.Size, u.upload.PartSize))
	for _, part := range u.upload.Parts {
		parts[part.Number-1] = part
		u.write.Progress(part.Size, false)
	}
	group, sending := errgroup.WithContext(ctx)
	workers := func() int { return u.mover.endpoints.Workers(u.upload.PartSize) }
	for i := 0; i < len(parts) && sending.Err() == nil; i++ {
		if parts[i].Number != 0 {
			continue
		}
		u.mover.parts.enter(workers)
		group.Go(func() (err error) {
			defer u.mover.parts.leave()
			parts[i], err = u.addPart(sending, i+1)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	u.upload.Parts = parts
	return nil
}

func (u *multipart) complete(ctx context.Context) (Result, error) {
	w := u.write
	whole := wholeChecksum(u.upload)
	if err := u.checkRead(whole); err != nil {
		w.Progress(-u.upload.Entry.Size, false)
		return Result{}, err
	}
	if err := w.Input.confirmParts(ctx, u.upload); err != nil {
		return Result{}, err
	}
	if err := w.Announce(u.upload.JoinedETag()); err != nil {
		return Result{}, err
	}
	written, err := u.mover.destination.Complete(ctx, w.Target, u.upload, whole)
	if errors.Is(err, store.ErrNoSuchUpload) || errors.Is(err, store.ErrRejected) {
		return Result{}, fmt.Errorf("%w: %w", ErrUploadLost, err)
	}
	if err != nil {
		return Result{}, err
	}
	result := Completed(u.upload, written)
	result.Copied = u.copied.Load() == u.upload.Entry.Size
	// The checkpoint stays in the journal until the record's commit takes its place.
	u.mover.checkpoints.forget(u.upload.Entry.Path)
	w.Checkpoint = nil
	return result, nil
}

func (u *multipart) checkRead(whole entry.Checksum) error {
	input := u.write.Input
	if err := input.checkRead(whole); err != nil {
		return err
	}
	if sum := u.claimedSum(); sum != nil {
		return u.mover.checkSum(input, &u.claim, sum, u.upload.Digests())
	}
	return nil
}

// Completed describes the object that an upload with all its parts has become.
func Completed(upload *entry.Upload, written store.Written) Result {
	return Result{Written: written, Checksum: wholeChecksum(upload), PartSize: upload.PartSize, Digests: upload.Digests()}
}
