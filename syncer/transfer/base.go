package transfer

import (
	"context"
	"sync/atomic"

	"sync-agent/state/entry"
	"sync-agent/syncer/hashing"
	"sync-agent/syncer/store"
)

// copiedPartSize is large, since a copied part costs a request and no bytes.
const copiedPartSize = 64 * hashing.MiB

// base is an object from which the server can copy parts.
type base struct {
	origin   *store.Origin
	partSize int64
	digests  []entry.Digest // nil if it is the source itself, and so all its parts will do
	useless  atomic.Bool    // the server has failed to copy a part, or to prove it
}

// findBase offers the source's own object, or an earlier version if any of its parts is still the same.
func (m *Mover) findBase(ctx context.Context, w *Write) (*base, error) {
	content := w.Input.Content
	if w.Restart || !m.limits.CopiesParts {
		return nil, nil
	}
	if content.Remote() {
		origin := m.originOf(content, nil)
		if origin == nil {
			return nil, nil
		}
		return &base{origin: origin, partSize: max(m.PartSize(content), min(copiedPartSize, m.largestPart()))}, nil
	}
	for _, record := range w.Bases {
		origin := m.originOf(content, record)
		if origin == nil || record.PartSize == 0 || hashing.CountParts(content.Size, record.PartSize) > int64(m.limits.MaxParts) {
			continue
		}
		if record.PartSize > m.largestPart() {
			continue // its changed parts could not be sent
		}
		shares, err := sharesPart(ctx, content, record)
		if err != nil {
			return nil, err
		}
		if shares {
			origin.CheckUnchanged = nil // each copied part is proven by its MD5
			return &base{origin: origin, partSize: record.PartSize, digests: record.Parts}, nil
		}
	}
	return nil, nil
}

func sharesPart(ctx context.Context, content *store.Content, record *entry.Record) (bool, error) {
	common := min(len(record.Parts), int(hashing.CountParts(content.Size, record.PartSize)))
	for i, digest := range record.Parts[:common] {
		found, err := hashing.DigestPart(ctx, content, i, record.PartSize)
		if err != nil || found == digest {
			return err == nil, err
		}
	}
	return false, nil
}

// fits is false of an upload that was begun without this base in mind.
// Servers refuse a copied part in an upload that is checked by CRC.
func (b *base) fits(upload *entry.Upload) bool {
	return b.partSize == upload.PartSize && upload.Algorithm == entry.MD5
}

func (b *base) usable() bool { return b != nil && !b.useless.Load() }

func (b *base) isSource() bool { return b.usable() && b.digests == nil }

func (b *base) has(part *entry.Part) bool {
	return b.usable() && part.Number <= len(b.digests) && b.digests[part.Number-1] == part.Digest
}
