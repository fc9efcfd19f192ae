package identity

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"

	"sync-agent/syncer/hashing"
	"sync-agent/syncer/store"
)

const (
	// ChunkSize is what one request fetches. A chunk is held until all before it have come, so
	// small ones get more out of a far link for the same memory.
	ChunkSize = 1 << 20
	// chunksAtOnce lets a single large file fill such a link.
	chunksAtOnce = 64
)

// Reading is a content and an object of the same size, whose bytes are to be compared.
type Reading struct {
	Content *store.Content
	// Object reads a range of the object. It is called from several goroutines.
	Object func(ctx context.Context, p []byte, offset int64) error
	// From is the offset up to which the two are known to be equal.
	From int64
	// Equal is given the bytes that both have, in order.
	Equal io.Writer
}

// chunk is one range of both sides. Its bytes and err are set when done is closed.
type chunk struct {
	offset, size int64
	done         chan struct{}
	bytes        []byte
	err          error
}

// wholeChunks are reused, since fresh pages cost more than filling them.
var wholeChunks = sync.Pool{New: func() any { return new([ChunkSize]byte) }}

var errBytesDiffer = errors.New("the bytes differ")

// CompareBytes reads both sides, many chunks at once, and stops at the first difference.
func (c *Comparer) CompareBytes(ctx context.Context, r Reading) (same bool, err error) {
	switch left := r.Content.Size - r.From; {
	case left > ChunkSize:
		err = c.compareChunks(ctx, &r)
	case left > 0:
		err = c.compareOnlyChunk(ctx, &r)
	}
	if errors.Is(err, errBytesDiffer) {
		return false, nil
	}
	return err == nil, err
}

// compareOnlyChunk spares a small file the goroutines.
func (c *Comparer) compareOnlyChunk(ctx context.Context, r *Reading) error {
	only, err := c.reserveChunk(ctx, r, r.From)
	if err != nil {
		return err
	}
	defer c.releaseChunk(r, only)
	only.err = r.compare(ctx, only)
	return r.deliver(only)
}

func (c *Comparer) compareChunks(ctx context.Context, r *Reading) (err error) {
	reading, stop := context.WithCancel(ctx)
	defer stop()
	chunks := make(chan *chunk, chunksAtOnce)
	go c.startChunks(reading, r, chunks)
	for next := range chunks {
		<-next.done
		if err == nil {
			err = r.deliver(next)
		}
		if err != nil {
			stop() // the chunks under way are still waited for, to give their memory back
		}
		c.releaseChunk(r, next)
	}
	if err != nil {
		return err
	}
	return context.Cause(ctx)
}

func (c *Comparer) startChunks(ctx context.Context, r *Reading, chunks chan<- *chunk) {
	defer close(chunks)
	for offset := r.From; offset < r.Content.Size; offset += ChunkSize {
		next, err := c.reserveChunk(ctx, r, offset)
		if err != nil {
			return // it fails only when the context has ended
		}
		next.done = make(chan struct{})
		go func() {
			defer close(next.done)
			next.err = r.compare(ctx, next)
		}()
		chunks <- next
	}
}

func (c *Comparer) reserveChunk(ctx context.Context, r *Reading, offset int64) (*chunk, error) {
	next := &chunk{offset: offset, size: min(ChunkSize, r.Content.Size-offset)}
	return next, c.Budget.Reserve(ctx, r.memoryFor(next))
}

func (c *Comparer) releaseChunk(r *Reading, used *chunk) {
	if len(used.bytes) == ChunkSize {
		wholeChunks.Put((*[ChunkSize]byte)(used.bytes))
	}
	c.Budget.Release(r.memoryFor(used))
}

// memoryFor leaves out a file of this machine, which is streamed.
func (r *Reading) memoryFor(next *chunk) int64 {
	if r.Content.File != nil {
		return next.size
	}
	return 2 * next.size
}

func (r *Reading) compare(ctx context.Context, next *chunk) error {
	if next.size == ChunkSize {
		next.bytes = wholeChunks.Get().(*[ChunkSize]byte)[:]
	} else {
		next.bytes = make([]byte, next.size)
	}
	if err := r.Object(ctx, next.bytes, next.offset); err != nil {
		return err
	}
	return hashing.Stream(ctx, r.Content, next.offset, next.size, &expecter{rest: next.bytes})
}

func (r *Reading) deliver(compared *chunk) error {
	if compared.err != nil {
		return compared.err
	}
	_, err := r.Equal.Write(compared.bytes)
	return err
}

// expecter is a writer that takes only certain bytes.
type expecter struct{ rest []byte }

func (e *expecter) Write(p []byte) (int, error) {
	if !bytes.HasPrefix(e.rest, p) {
		return 0, errBytesDiffer
	}
	e.rest = e.rest[len(p):]
	return len(p), nil
}
