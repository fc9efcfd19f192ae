package dir

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"github.com/minio/crc64nvme"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/watcher/localfs"
)

// An upload is a draft, written at its parts' offsets.

func (d *Destination) Begin(ctx context.Context, target store.Target, _ *entry.Upload) (id string, err error) {
	if target.Meta.Attrs().Mode&entry.ModeType == entry.ModeLink {
		return "", entry.Refusal("it is marked as a link, but is far too large for one", "exclude it")
	}
	path := entry.Path(target.Key)
	err = d.inFolder(ctx, path, target.Path, 0, func() error {
		draft, err := d.writer.Create(path)
		if err != nil {
			return err
		}
		id, err = draft.ID()
		return cmp.Or(err, draft.Close())
	})
	return id, err
}

func (d *Destination) withDraft(ctx context.Context, upload *entry.Upload, size int64, use func(*localfs.Draft) error) error {
	return d.do(ctx, size, func() error {
		draft, err := d.writer.Reopen(entry.Path(upload.Key), upload.ID)
		if errors.Is(err, entry.ErrAbsent) {
			return entry.WithCure(store.ErrNoSuchUpload, "leave the agent's temporary files alone while it runs")
		} else if err != nil {
			return err
		}
		return cmp.Or(use(draft), draft.Close())
	})
}

func (d *Destination) PutPart(ctx context.Context, upload *entry.Upload, number int, body store.Body) (string, error) {
	offset := int64(number-1) * upload.PartSize
	return hex.EncodeToString(body.Checksum.Sum), d.withDraft(ctx, upload, body.Size, func(draft *localfs.Draft) error {
		defer draft.Push(offset, body.Size)
		return d.write(ctx, draft, offset, body)
	})
}

// Parts reads the recorded parts back, since a power cut may have lost some.
func (d *Destination) Parts(ctx context.Context, upload *entry.Upload) (parts []entry.Part, err error) {
	err = d.withDraft(ctx, upload, 0, func(draft *localfs.Draft) error {
		parts = nil
		for _, part := range upload.Parts {
			crc := crc64nvme.New()
			size, err := io.Copy(crc, io.NewSectionReader(draft, int64(part.Number-1)*upload.PartSize, part.Size))
			if err = cmp.Or(err, context.Cause(ctx)); err != nil {
				return err
			}
			parts = append(parts, entry.Part{Number: part.Number, Size: size, ETag: hex.EncodeToString(crc.Sum(nil))})
		}
		return nil
	})
	return parts, err
}

func (d *Destination) Complete(ctx context.Context, target store.Target, upload *entry.Upload, _ entry.Checksum) (store.Written, error) {
	var etag string
	err := d.withDraft(ctx, upload, 0, func(draft *localfs.Draft) (err error) {
		if etag, err = d.commit(ctx, draft, target); errors.Is(err, localfs.ErrBlocked) {
			// Not passing: with its attributes set, the draft is no longer known for ours.
			_ = d.writer.Discard(entry.Path(upload.Key)) // the next try would
			return entry.WithCure(fmt.Errorf("write: %w", err), entry.CureOf(classify(err)))
		}
		return err
	})
	return written(target, etag), err
}

func (d *Destination) Abort(ctx context.Context, upload *entry.Upload) error {
	return d.do(ctx, 0, func() error { return d.writer.Discard(entry.Path(upload.Key)) })
}
