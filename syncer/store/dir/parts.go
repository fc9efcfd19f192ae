package dir

import (
	"context"
	"encoding/hex"
	"errors"
	"io"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/watcher/localfs"
)

// A multipart upload is a draft. A part's ETag is its checksum.

func partETag(crc []byte) string { return hex.EncodeToString(crc) }

func (d *Destination) Begin(ctx context.Context, target store.Target, _ *entry.Upload) (id string, err error) {
	if target.Meta.Attrs().Mode&entry.ModeType == entry.ModeLink {
		return "", entry.Refusal("it is marked as a link, but is far too large for one", "exclude it")
	}
	path := entry.Path(target.Key)
	err = d.inFolder(ctx, path, target.Path, 0, func() (err error) {
		id, err = d.fs.Begin(ctx, path)
		return err
	})
	return id, err
}

// closeAfter returns err, or else the error from closing.
func closeAfter(draft io.Closer, err error) error {
	closeErr := draft.Close()
	if err != nil {
		return err
	}
	return closeErr
}

func (d *Destination) withDraft(ctx context.Context, upload *entry.Upload, size int64, use func(PartedDraft) error) error {
	return d.do(ctx, size, func() error {
		draft, err := d.fs.Reopen(ctx, upload)
		if errors.Is(err, entry.ErrAbsent) {
			return entry.WithCure(store.ErrNoSuchUpload, "leave the agent's temporary files alone while it runs")
		}
		if err != nil {
			return err
		}
		return closeAfter(draft, use(draft))
	})
}

func (d *Destination) PutPart(ctx context.Context, upload *entry.Upload, number int, body store.Body) (etag string, err error) {
	fill := func(to io.Writer) (_ string, err error) {
		etag, err = checkedFill(body)(to)
		return etag, err
	}
	err = d.withDraft(ctx, upload, body.Size, func(draft PartedDraft) error {
		return draft.WritePart(ctx, number, body.Size, fill)
	})
	return etag, err
}

func (d *Destination) Parts(ctx context.Context, upload *entry.Upload) (parts []entry.Part, err error) {
	err = d.withDraft(ctx, upload, 0, func(draft PartedDraft) (err error) {
		parts, err = draft.Parts(ctx)
		return err
	})
	return parts, err
}

func (d *Destination) Complete(
	ctx context.Context, target store.Target, upload *entry.Upload, _ entry.Checksum,
) (written store.Written, err error) {
	err = d.withDraft(ctx, upload, 0, func(draft PartedDraft) (err error) {
		written, err = d.commit(ctx, draft, target)
		if errors.Is(err, entry.ErrBlocked) || errors.Is(err, localfs.ErrNotSynced) {
			// A second try cannot use this draft: it is gone, or has its attributes and so another ID.
			d.discard(ctx, entry.Path(upload.Key))
			return final(err)
		}
		return err
	})
	return written, err
}

func (d *Destination) Abort(ctx context.Context, upload *entry.Upload) error {
	return d.do(ctx, 0, func() error { return d.removeDraft(ctx, entry.Path(upload.Key)) })
}
