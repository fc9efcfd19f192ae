package pace

import "sync"

// BufferSize fits in a core's cache, so hashing and copying share one trip to memory.
const BufferSize = 128 << 10

var buffers = sync.Pool{New: func() any { return new([BufferSize]byte) }}

// BorrowBuffer lends a buffer for streaming, until ReturnBuffer.
func BorrowBuffer() *[BufferSize]byte { return buffers.Get().(*[BufferSize]byte) }

func ReturnBuffer(buffer *[BufferSize]byte) { buffers.Put(buffer) }
