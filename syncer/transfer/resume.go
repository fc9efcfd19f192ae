package transfer

import (
	"context"
	"errors"
	"slices"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/identity"
	"sync-agent/syncer/store"
)

// resume leaves in the checkpoint only the parts that the server confirms, and returns
// all that it lists. A checkpoint that is no use is abandoned.
func (m *Mover) resume(ctx context.Context, w *Write, base *base) (map[int]entry.Part, error) {
	upload := w.Checkpoint
	if upload == nil {
		return nil, nil
	}
	content := w.Input.Content
	if !w.Restart && upload.IsOf(w.Target.Key, &content.Entry) && !m.outgrows(upload, content, base) {
		// Parts read on an unsure stat are read again before the upload completes.
		w.Input.unsure = w.Input.unsure || upload.Entry.Unsure(upload.Began)
		onServer, err := m.listParts(ctx, upload)
		lost := errors.Is(err, store.ErrNoSuchUpload) || errors.Is(err, store.ErrNotFound)
		if !lost {
			return onServer, err
		}
	}
	if err := m.Abandon(ctx, upload); err != nil {
		return nil, err
	}
	w.Checkpoint = nil
	return nil, nil
}

func (m *Mover) listParts(ctx context.Context, upload *entry.Upload) (map[int]entry.Part, error) {
	listed, err := m.destination.Parts(ctx, upload)
	if errors.Is(err, store.ErrDenied) {
		m.denials.Add(events.ListParts)
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	onServer := make(map[int]entry.Part, len(listed))
	for _, part := range listed {
		onServer[part.Number] = part
	}
	upload.Parts = slices.DeleteFunc(upload.Parts, func(part entry.Part) bool {
		return !entry.SameETag(onServer[part.Number].ETag, part.ETag)
	})
	return onServer, nil
}

// begin saves the checkpoint before it asks the server, so that no crash can leave
// an upload that nobody knows of.
func (m *Mover) begin(ctx context.Context, w *Write, base *base, partSize int64) error {
	content := w.Input.Content
	upload := &entry.Upload{
		Entry:     content.Entry,
		Key:       w.Target.Key,
		Algorithm: m.limits.Checksum,
		PartSize:  partSize,
		Began:     time.Now(),
	}
	if base != nil {
		upload.Algorithm = entry.MD5
	}
	upload.Token = identity.NewToken(content.Size, upload.PartSize)
	if (m.settings.WholeMD5 || w.KeepsMD5) && w.Target.Meta.MD5() == nil {
		if err := attachMD5(ctx, w); err != nil {
			return err
		}
	}
	if err := m.checkpoints.save(upload); err != nil {
		return err
	}
	w.Checkpoint = upload
	w.Target.Meta.User[store.MetaUpload] = upload.Token
	id, err := m.destination.Begin(ctx, w.Target, upload)
	if err != nil {
		return err
	}
	upload.ID = id
	return m.checkpoints.save(upload)
}

// Abandon aborts an upload, never touching its key, and drops its checkpoint.
func (m *Mover) Abandon(ctx context.Context, upload *entry.Upload) error {
	err := m.destination.Abort(ctx, upload)
	if errors.Is(err, store.ErrDenied) || errors.Is(err, store.ErrRejected) {
		m.denials.Add(events.AbortUploads)
	} else if err != nil {
		return err
	}
	return m.checkpoints.drop(upload.Entry.Path)
}
