package transfer

import (
	"cmp"

	"sync-agent/state/entry"
	"sync-agent/syncer/hashing"
	"sync-agent/syncer/store"
)

const smallPartSize = 5 * hashing.MiB

// threshold is the size from which a file goes in parts.
func (s Settings) threshold() int64 {
	return cmp.Or(s.Threshold, cmp.Or(s.PartSize, hashing.DefaultPartSize)+1)
}

// InOnePiece reports whether a file of that size needs no parts.
func (s Settings) InOnePiece(size int64) bool { return size < s.threshold() }

// LargestBody is the most that one request carries, unless a file is so large that its parts must grow.
func (s Settings) LargestBody() int64 {
	return max(s.threshold()-1, cmp.Or(s.PartSize, hashing.DefaultPartSize))
}

// PartSize is zero for a content that goes in one request.
func (m *Mover) PartSize(content *store.Content) int64 {
	fitsOneRequest := m.settings.InOnePiece(content.Size) && content.Size <= m.largestPart()
	if content.Size == 0 || fitsOneRequest {
		return 0
	}
	preferred := min(m.preferredPartSize(content), m.largestPart())
	fewEnough := hashing.SmallestPartSize(content.Size, int64(m.limits.MaxParts))
	return min(max(preferred, m.limits.MinPartSize, fewEnough), m.limits.MaxPartSize)
}

// largestPart is the most that both the server and any gateway before it take.
func (m *Mover) largestPart() int64 {
	return min(cmp.Or(m.largestBody.Load(), m.limits.MaxPartSize), m.limits.MaxPartSize)
}

// lowersLargestBody asks the destination anew after it has refused a body, and reports whether a smaller one is worth a try.
func (m *Mover) lowersLargestBody(tried int64) bool {
	largest := m.destination.Limits().LargestBody
	m.largestBody.Store(largest)
	return largest != tried
}

// outgrows reports whether an open upload has still to send parts that are larger than partSize or a gateway now allows.
// One that follows a base has that object's part size for a reason.
func (m *Mover) outgrows(upload *entry.Upload, content *store.Content, base *base) bool {
	isWhole := int64(len(upload.Parts)) == hashing.CountParts(content.Size, upload.PartSize)
	followsBase := base != nil && base.fits(upload)
	if isWhole || followsBase || upload.PartSize <= m.PartSize(content) {
		return false
	}
	return m.settings.PartSize != 0 || upload.PartSize > m.largestPart()
}

// partSizeFor is that of the write's checkpoint, or else that with which to begin.
func (m *Mover) partSizeFor(w *Write, base *base) int64 {
	switch {
	case w.Checkpoint != nil:
		return w.Checkpoint.PartSize
	case base != nil:
		return base.partSize
	}
	return m.PartSize(w.Input.Content)
}

// followsParts reports whether to fetch an object in the parts that it was written in, so that each
// can be checked by itself. Large ones must be relayed, and be enough to fill a far link.
func (m *Mover) followsParts(content *store.Content, partSize int64) bool {
	const (
		largestRelayed = 128 * hashing.MiB
		enough         = 32
	)
	if m.settings.PartSize != 0 || partSize < max(m.limits.MinPartSize, 1) || partSize > m.largestPart() {
		return false
	}
	count := hashing.CountParts(content.Size, partSize)
	switch {
	case count > int64(m.limits.MaxParts):
		return false
	case partSize <= hashing.DefaultPartSize:
		return true
	}
	return partSize <= largestRelayed && count >= enough && m.prefersRelay(content)
}

func (m *Mover) preferredPartSize(content *store.Content) int64 {
	switch {
	case m.settings.PartSize != 0:
		return m.settings.PartSize
	case content.Digests != nil && m.followsParts(content, content.Digests.PartSize):
		return content.Digests.PartSize
	case m.endpoints.Slow(), content.TakesRequests():
		return smallPartSize // less to lose when a part is cut, and more parts in the memory budget
	}
	return hashing.AutomaticPartSize(content.Size)
}
