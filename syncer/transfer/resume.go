package transfer

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// ownUpload reports whether the object came from the checkpoint's upload. Equal
// size would prove nothing.
func (m *move) ownUpload(head *store.Head) bool {
	return m.Upload != nil && head.Meta.User[store.MetaUpload] == m.Upload.Token
}

// resumable reports whether the checkpoint is of this very version.
func (m *move) resumable() bool {
	return m.Upload.ID != "" && m.Upload.Key == m.Key && m.Upload.Entry.SameVersion(&m.Entry)
}

// resume leaves in Upload only the parts that the server confirms, and returns
// all that it lists. An upload that is no use is abandoned.
func (m *move) resume(ctx context.Context) (map[int]entry.Part, error) {
	if m.Upload == nil {
		return nil, nil
	}
	if m.resumable() && !m.uploadSpoilt {
		// Parts read on an unsure stat are read again before the upload completes.
		m.unsure = m.unsure || m.Upload.Entry.Unsure(m.Upload.Began)
		listed, err := m.Destination.Parts(ctx, m.Upload)
		switch {
		case err == nil:
			onServer := make(map[int]entry.Part, len(listed))
			for _, part := range listed {
				onServer[part.Number] = part
			}
			m.Upload.Parts = slices.DeleteFunc(m.Upload.Parts, func(part entry.Part) bool {
				return !SameETag(onServer[part.Number].ETag, part.ETag)
			})
			return onServer, nil
		case errors.Is(err, store.ErrDenied):
			m.Unchecked(CheckParts)
			return nil, nil
		case !errors.Is(err, store.ErrNoSuchUpload) && !errors.Is(err, store.ErrNotFound):
			return nil, err
		}
	}
	if err := m.Abandon(ctx, m.Upload); err != nil {
		return nil, err
	}
	m.Upload, m.uploadSpoilt = nil, false
	return nil, nil
}

// begin notes the intent before it asks the server, so that no crash can leave
// an upload that nobody knows of.
func (m *move) begin(ctx context.Context, base *base) error {
	upload := &entry.Upload{
		Entry: m.Entry, Key: m.Key, Token: rand.Text(), Algorithm: m.limits.Checksum, PartSize: m.partSize(), Began: time.Now(),
	}
	if base != nil {
		// Servers refuse a copied part in an upload that is checked by CRC.
		upload.PartSize, upload.Algorithm = base.partSize, entry.MD5
	}
	if m.WholeMD5 && m.target.Meta.MD5() == nil {
		if err := m.attachMD5(ctx); err != nil {
			return err
		}
	}
	if err := m.Journal.SaveUpload(upload); err != nil {
		return err
	}
	m.Upload = upload
	m.target.Meta.User[store.MetaUpload] = upload.Token
	id, err := m.Destination.Begin(ctx, m.target, upload)
	if err != nil {
		return err
	}
	upload.ID = id
	return m.Journal.SaveUpload(upload)
}

// Abandon aborts an upload, never touching its key, and drops its checkpoint.
func (m *Mover) Abandon(ctx context.Context, upload *entry.Upload) error {
	if m.DryRun {
		return nil
	}
	if err := m.Destination.Abort(ctx, upload); errors.Is(err, store.ErrDenied) || errors.Is(err, store.ErrRejected) {
		m.Unchecked(CheckAbort)
	} else if err != nil {
		return err
	}
	return m.Journal.DropUpload(upload.Entry.Path)
}
