package transfer

import "cmp"

const (
	mib             = 1 << 20
	smallPartSize   = 5 * mib
	defaultPartSize = 8 * mib
)

// partSize is zero for content that goes in one request.
func (m *move) partSize() int64 {
	threshold := m.Threshold
	if threshold == 0 {
		threshold = cmp.Or(m.PartSize, defaultPartSize) + 1
	}
	if m.Size == 0 || m.Size < threshold && m.Size <= m.limits.MaxPartSize {
		return 0
	}
	size := m.PartSize
	switch {
	case size != 0:
	case m.Endpoints.Slow(), m.remote():
		size = smallPartSize // less to lose when a part is cut, and more parts in the memory budget
	default:
		size = automaticPartSize(m.Size)
	}
	fewEnough := roundUp(divideUp(m.Size, int64(m.limits.MaxParts)), mib)
	return min(max(size, m.limits.MinPartSize, fewEnough), m.limits.MaxPartSize)
}

// automaticPartSize grows with the file, up to 64 MiB, to keep its record short.
func automaticPartSize(fileSize int64) int64 {
	return min(roundUp(divideUp(fileSize, 1024), defaultPartSize), 64*mib)
}

func divideUp(n, by int64) int64 { return (n + by - 1) / by }

func roundUp(n, to int64) int64 { return divideUp(n, to) * to }
