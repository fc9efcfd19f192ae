package pace

import "context"

// Direction tells bytes that leave from bytes that arrive.
type Direction uint8

const (
	Sent Direction = iota
	Received
)

// Meter sees the bytes on an endpoint's connections, and may delay them.
type Meter interface {
	// Take returns once n more bytes may pass, or when ctx ends.
	Take(ctx context.Context, direction Direction, n int) error
}

// MeteredChunk keeps limited traffic smooth.
const MeteredChunk = 16 << 10
