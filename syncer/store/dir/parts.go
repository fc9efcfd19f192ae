package dir

import (
	"context"
	"encoding/hex"
	"errors"
	"io"

	"github.com/minio/crc64nvme"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/watcher/localfs"
)

// A multipart upload is one temporary file, written at its parts' offsets. A part's ETag is its checksum.

func (d *Destination) Begin(ctx context.Context, target store.Target, _ *entry.Upload) (id string, err error) {
	if target.Meta.Attrs().Mode&entry.ModeType == entry.ModeLink {
		return "", entry.Refusal("it is marked as a link, but is far too large for one", "exclude it")
	}
	d.room.forget(target.Key)
	path := entry.Path(target.Key)
	err = d.inFolder(ctx, path, target.Path, 0, func() error {
		draft, err := d.writer.Create(path)
		if err != nil {
			return err
		}
		id, err = draft.ID()
		return closeDraft(draft, err)
	})
	return id, err
}

// closeDraft returns err, or else the error from closing.
func closeDraft(draft *localfs.Draft, err error) error {
	closeErr := draft.Close()
	if err != nil {
		return err
	}
	return closeErr
}

type draftUser func(*localfs.Draft, *growingDraft) error

func (d *Destination) withDraft(ctx context.Context, upload *entry.Upload, size int64, use draftUser) error {
	return d.do(ctx, size, func() error {
		growing := d.room.enter(upload)
		defer d.room.leave(growing)
		draft, err := d.writer.Reopen(entry.Path(upload.Key), upload.ID)
		if evicted := d.room.evicted(upload.Key); err != nil && evicted != nil {
			return evicted
		}
		if errors.Is(err, entry.ErrAbsent) {
			return entry.WithCure(store.ErrNoSuchUpload, "leave the agent's temporary files alone while it runs")
		}
		if err != nil {
			return err
		}
		return closeDraft(draft, use(draft, growing))
	})
}

func offsetOf(upload *entry.Upload, number int) int64 { return int64(number-1) * upload.PartSize }

func (d *Destination) PutPart(ctx context.Context, upload *entry.Upload, number int, body store.Body) (string, error) {
	offset := offsetOf(upload, number)
	err := d.withDraft(ctx, upload, body.Size, func(draft *localfs.Draft, growing *growingDraft) error {
		defer d.room.measure(growing, draft)
		defer draft.StartWriteback(offset, body.Size)
		return d.write(ctx, draft, growing, offset, body)
	})
	return hex.EncodeToString(body.Checksum.Sum), err
}

// Parts reads the recorded parts back, since a power cut may have lost some.
func (d *Destination) Parts(ctx context.Context, upload *entry.Upload) (parts []entry.Part, err error) {
	err = d.withDraft(ctx, upload, 0, func(draft *localfs.Draft, _ *growingDraft) error {
		parts = nil
		for _, part := range upload.Parts {
			if err := context.Cause(ctx); err != nil {
				return err
			}
			crc := crc64nvme.New()
			size, err := io.Copy(crc, io.NewSectionReader(draft, offsetOf(upload, part.Number), part.Size))
			if err != nil {
				return err
			}
			parts = append(parts, entry.Part{Number: part.Number, Size: size, ETag: hex.EncodeToString(crc.Sum(nil))})
		}
		return nil
	})
	return parts, err
}

func (d *Destination) Complete(
	ctx context.Context, target store.Target, upload *entry.Upload, _ entry.Checksum,
) (written store.Written, err error) {
	defer d.room.forget(upload.Key)
	err = d.withDraft(ctx, upload, 0, func(draft *localfs.Draft, _ *growingDraft) (err error) {
		written, err = d.commit(ctx, draft, target)
		if errors.Is(err, entry.ErrBlocked) || errors.Is(err, localfs.ErrNotSynced) {
			// A second try cannot use this draft: it is gone, or has its attributes and so another ID.
			_ = d.writer.Discard(entry.Path(upload.Key))
			return final(err)
		}
		return err
	})
	return written, err
}

func (d *Destination) Abort(ctx context.Context, upload *entry.Upload) error {
	defer d.room.forget(upload.Key)
	return d.do(ctx, 0, func() error { return d.writer.Discard(entry.Path(upload.Key)) })
}
