package transfer

import (
	"math/bits"
	"sync"

	"sync-agent/syncer/hashing"
)

// buffers reuses memory for the sizes that come by the thousand, small files and a
// remote source's parts: fresh pages cost more than filling them.
type buffers struct {
	small [smallPieceBits + 1]sync.Pool // by the power of two
	// The parts of most objects have one of two sizes.
	smallParts, defaultParts sync.Pool
}

// poolFor returns nil for any other size.
func (b *buffers) poolFor(size int64) (pool *sync.Pool, room int64) {
	switch {
	case size <= smallPiece:
		power := bits.Len64(uint64(max(size, 1) - 1))
		return &b.small[power], 1 << power
	case size == smallPartSize:
		return &b.smallParts, size
	case size == hashing.DefaultPartSize:
		return &b.defaultParts, size
	}
	return nil, size
}

// get returns at least size bytes, which may hold anything.
func (b *buffers) get(size int64) *[]byte {
	pool, room := b.poolFor(size)
	if pool != nil {
		if used, ok := pool.Get().(*[]byte); ok {
			return used
		}
	}
	return new(make([]byte, room))
}

func (b *buffers) put(buffer *[]byte) {
	if pool, _ := b.poolFor(int64(len(*buffer))); pool != nil {
		pool.Put(buffer)
	}
}
