package transfer

import (
	"cmp"
	"context"
	"crypto/md5"

	"sync-agent/state/entry"
	"sync-agent/syncer/hashing"
	"sync-agent/syncer/store"
)

// DryRun stands in for a Mover whose destination is a store.DryRun. It makes the same calls, without
// bodies. It reads a file only where the bytes decide how much of it is sent.
type DryRun struct {
	mover     *Mover
	rehearsal store.Rehearsal
}

func NewDryRun(mover *Mover, rehearsal store.Rehearsal) DryRun {
	return DryRun{mover: mover, rehearsal: rehearsal}
}

func (d DryRun) PartSize(content *store.Content) int64 { return d.mover.PartSize(content) }

func (d DryRun) CanCopy(content *store.Content, from *entry.Record) bool {
	return d.mover.CanCopy(content, from)
}

func (d DryRun) Checkpoint(path entry.Path) (*entry.Upload, error) { return d.mover.Checkpoint(path) }

func (d DryRun) Abandon(ctx context.Context, upload *entry.Upload) error {
	return d.mover.Abandon(ctx, upload)
}

func (d DryRun) Upload(ctx context.Context, w *Write) (result Result, err error) {
	if err := d.thaw(ctx, w.Input); err != nil {
		return Result{}, err
	}
	if content := w.Input.Content; content.Networked {
		// Opening it was only a stat. A read of nothing shows whether it may be read, and is closed.
		if err := content.ReadAt(ctx, nil, 0); err != nil {
			return Result{}, err
		}
	}
	if d.PartSize(w.Input.Content) == 0 {
		result, err = d.putWhole(ctx, w)
	} else {
		result, err = d.putInParts(ctx, w)
	}
	if err != nil {
		return Result{}, err
	}
	// Only an object with a checksum is copied to its file's other names.
	result.Checksum = entry.Checksum{Algorithm: entry.MD5, Sum: unknownMD5[:]}
	result.Digests, err = d.digestsForOtherNames(ctx, w.Input, result.PartSize)
	return result, err
}

var unknownMD5 [md5.Size]byte

// thaw asks for nothing: a source that may not thaw only finds out whether it can read.
func (d DryRun) thaw(ctx context.Context, input *Input) error {
	if !d.rehearsal.Thaws {
		return input.thaw(ctx)
	}
	if input.Content.Thaw != nil {
		d.rehearsal.Forecast.Thaw()
	}
	return nil
}

func (d DryRun) putWhole(ctx context.Context, w *Write) (Result, error) {
	content := w.Input.Content
	written, err := d.mover.destination.Put(ctx, w.Target, store.Body{Size: content.Size})
	if err != nil {
		return Result{}, err
	}
	if content.Origin != nil && content.Size > 0 && content.Size <= d.rehearsal.FetchedOnOpen {
		d.rehearsal.Forecast.Count(store.HeadRequest, -1)
	}
	d.send(w, content.Size, false)
	return Result{Written: written}, nil
}

// send stands for the bytes of one request.
func (d DryRun) send(w *Write, size int64, isPart bool) {
	forecast := d.rehearsal.Forecast
	if w.Input.Content.Remote() && size > 0 {
		reads := int64(1)
		isRelayed := isPart && d.mover.canRelay(w.Input.Content)
		if !isRelayed && !d.mover.reader.budget.Fits(size) {
			reads = 2 * hashing.CountParts(size, hashing.RemoteChunk) // to hash it, and to send it
		}
		forecast.Count(store.GetRequest, reads)
	}
	forecast.Move(size, isPart)
	w.Progress(size, true)
}

func (d DryRun) putInParts(ctx context.Context, w *Write) (Result, error) {
	if w.Target.Meta.MD5() == nil {
		w.Target.Meta.SetMD5(unknownMD5[:]) // or the file might be read for it
	}
	u, err := d.mover.openUpload(ctx, w)
	if err != nil {
		return Result{}, err
	}
	upload := u.upload
	isStored := map[int]bool{}
	for _, part := range upload.Parts {
		isStored[part.Number] = true
	}
	for number := 1; u.offsetOf(number) < upload.Entry.Size; number++ {
		part := entry.Part{Number: number, Size: min(upload.PartSize, upload.Entry.Size-u.offsetOf(number))}
		if isStored[number] {
			w.Progress(part.Size, false)
		} else if err := d.addPart(ctx, u, &part); err != nil {
			return Result{}, err
		}
	}
	written, err := d.mover.destination.Complete(ctx, w.Target, upload, entry.Checksum{})
	if err != nil {
		return Result{}, err
	}
	d.mover.checkpoints.forget(upload.Entry.Path)
	w.Checkpoint = nil
	return Result{Written: written, PartSize: upload.PartSize, Copied: u.copied.Load() == upload.Entry.Size}, nil
}

func (d DryRun) addPart(ctx context.Context, u *multipart, part *entry.Part) error {
	route, err := d.routeOf(ctx, u, part)
	if err != nil {
		return err
	}
	switch route {
	case partSent:
		_, err = d.mover.destination.PutPart(ctx, u.upload, part.Number, store.Body{Size: part.Size})
		d.send(u.write, part.Size, true)
	case partCopied:
		_, err = d.mover.destination.CopyPart(ctx, u.upload, part.Number, part.Size, u.base.origin)
		u.copied.Add(part.Size)
		u.write.Progress(part.Size, false)
	case partFound:
		u.write.Progress(part.Size, false)
	}
	return err
}

// routeOf takes a part that the server lists for intact, since the file has not changed since its upload began.
func (d DryRun) routeOf(ctx context.Context, u *multipart, part *entry.Part) (route partRoute, err error) {
	switch {
	case u.base.isSource():
		return partCopied, nil
	case u.onServer[part.Number].Size == part.Size:
		return partFound, nil
	case !u.base.usable():
		return partSent, nil
	}
	part.Digest, err = hashing.DigestPart(ctx, u.write.Input.Content, part.Number-1, u.upload.PartSize)
	if u.base.has(part) {
		return partCopied, err
	}
	return partSent, err
}

// digestsForOtherNames reads a hard-linked file only if its other names will be held against these digests.
func (d DryRun) digestsForOtherNames(ctx context.Context, input *Input, partSize int64) (digests []entry.Digest, err error) {
	content := input.Content
	isCompared := input.NeedsRecheck() || content.Size > d.mover.limits.MaxCopySize
	if content.Links == 0 || content.Size == 0 || content.Remote() || !isCompared {
		return nil, nil
	}
	partSize = cmp.Or(partSize, content.Size)
	digests = make([]entry.Digest, hashing.CountParts(content.Size, partSize))
	for i := range digests {
		digests[i], err = hashing.DigestPart(ctx, content, i, partSize)
		if err != nil {
			return nil, err
		}
	}
	return digests, nil
}

func (d DryRun) Copy(ctx context.Context, w *Write, from *entry.Record) (Result, error) {
	if err := d.thaw(ctx, w.Input); err != nil {
		return Result{}, err
	}
	origin := d.mover.originOf(w.Input.Content, from)
	if err := w.Announce(origin.ETag); err != nil { // a copy that is refused after this leads to an upload
		return Result{}, err
	}
	written, err := d.mover.destination.Copy(ctx, w.Target, origin)
	if err != nil {
		return Result{}, err
	}
	w.Progress(w.Input.Content.Size, false)
	if from == nil {
		return Result{Written: written, Copied: true}, nil
	}
	return Result{Written: written, Checksum: from.Checksum, PartSize: from.PartSize, Digests: from.Parts, Copied: true}, nil
}

func (d DryRun) HardLink(ctx context.Context, w *Write, to *entry.Record) (Result, error) {
	return d.mover.HardLink(ctx, w, to)
}
