package transfer

import (
	"cmp"

	"sync-agent/syncer/hashing"
	"sync-agent/syncer/store"
)

const smallPartSize = 5 * hashing.MiB

// PartSize is zero for a content that goes in one request.
func (m *Mover) PartSize(content *store.Content) int64 {
	threshold := m.settings.Threshold
	if threshold == 0 {
		threshold = cmp.Or(m.settings.PartSize, hashing.DefaultPartSize) + 1
	}
	fitsOneRequest := content.Size < threshold && content.Size <= m.limits.MaxPartSize
	if content.Size == 0 || fitsOneRequest {
		return 0
	}
	fewEnough := hashing.SmallestPartSize(content.Size, int64(m.limits.MaxParts))
	return min(max(m.preferredPartSize(content), m.limits.MinPartSize, fewEnough), m.limits.MaxPartSize)
}

func (m *Mover) preferredPartSize(content *store.Content) int64 {
	switch {
	case m.settings.PartSize != 0:
		return m.settings.PartSize
	case m.endpoints.Slow(), content.Remote():
		return smallPartSize // less to lose when a part is cut, and more parts in the memory budget
	}
	return hashing.AutomaticPartSize(content.Size)
}
