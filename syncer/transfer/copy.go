package transfer

import (
	"context"

	"sync-agent/state/entry"
	"sync-agent/syncer/hashing"
	"sync-agent/syncer/store"
)

// Above this, another bucket's object is copied in parts, which run in parallel.
const largestWholeCopy = 256 * hashing.MiB

// CanCopy reports whether the server can make the content's object in one request, from
// the record's object. A nil record stands for the content itself, if that is an object.
func (m *Mover) CanCopy(content *store.Content, from *entry.Record) bool {
	if content.Size == 0 || content.Size > m.limits.MaxCopySize {
		return false
	}
	if from == nil && content.Size > largestWholeCopy && m.limits.CopiesParts {
		return false
	}
	return m.originOf(content, from) != nil
}

// originOf returns nil unless the server can copy exactly that object.
func (m *Mover) originOf(content *store.Content, from *entry.Record) *store.Origin {
	origin := content.Origin
	if from != nil {
		origin = m.destination.Origin(from.Ref(), from.Size)
	}
	if origin == nil || !m.destination.CanCopy(origin) {
		return nil
	}
	return origin
}

// Copy has the server copy an object for which CanCopy is true, and that has the content's bytes.
func (m *Mover) Copy(ctx context.Context, w *Write, from *entry.Record) (Result, error) {
	content := w.Input.Content
	if err := w.Input.thaw(ctx); err != nil {
		return Result{}, err
	}
	result := Result{Copied: true}
	if from != nil {
		result.Checksum = from.Checksum
		result.PartSize = from.PartSize
		result.Digests = from.Parts
	}
	needsMD5 := !content.Remote() && (result.PartSize == 0 || m.settings.WholeMD5 || w.KeepsMD5)
	if needsMD5 && w.Target.Meta.MD5() == nil {
		if err := attachMD5(ctx, w); err != nil {
			return Result{}, err
		}
	}
	origin := m.originOf(content, from)
	if err := w.Announce(origin.ETag); err != nil {
		return Result{}, err
	}
	var err error
	result.Written, err = m.destination.Copy(ctx, w.Target, origin)
	if err != nil {
		return result, err
	}
	w.Progress(content.Size, false)
	return result, nil
}

// HardLink makes the key another name of the record's file, in a hierarchical destination.
func (m *Mover) HardLink(ctx context.Context, w *Write, to *entry.Record) (Result, error) {
	if err := w.Announce(to.DestETag); err != nil {
		return Result{}, err
	}
	written, err := m.destination.Folders().HardLink(ctx, w.Target, to.Ref())
	if err != nil {
		return Result{}, err
	}
	w.Progress(w.Input.Content.Size, false)
	return Result{Written: written, Checksum: to.Checksum, PartSize: to.PartSize, Digests: to.Parts}, nil
}
