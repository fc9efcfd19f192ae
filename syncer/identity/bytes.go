package identity

import (
	"bytes"
	"context"
	"fmt"

	"sync-agent/state/entry"
	"sync-agent/syncer/hashing"
	"sync-agent/syncer/store"
)

// chunksAtOnce lets a single large file fill a far link.
const chunksAtOnce = 16

// chunk is one range of both sides. Its other fields are set when done is closed.
type chunk struct {
	size         int64
	done         chan struct{}
	ours, theirs []byte
	err          error
}

// byBytes reads both sides, many chunks at once, and compares them in order.
func (c *comparison) byBytes(ctx context.Context) (Match, error) {
	reading, stop := context.WithCancel(ctx)
	defer stop()
	chunks := make(chan *chunk, chunksAtOnce)
	go c.fetchChunks(reading, chunks)

	digester := c.newDigester()
	same := true
	var err error
	for chunk := range chunks {
		<-chunk.done
		if same && err == nil {
			err = chunk.err
			same = bytes.Equal(chunk.ours, chunk.theirs)
			_, _ = digester.Write(chunk.ours) // a hash takes everything
		}
		if !same || err != nil {
			stop() // the chunks under way are still waited for, to give their memory back
		}
		c.comparer.Budget.Release(2 * chunk.size)
	}
	if err == nil {
		err = context.Cause(ctx)
	}
	c.keepDigests(digester)
	return verdict(same, ByBytes), err
}

func (c *comparison) fetchChunks(ctx context.Context, chunks chan<- *chunk) {
	defer close(chunks)
	content := c.pair.Content
	object := c.comparer.open(&c.pair.Object)
	for offset := int64(0); offset < content.Size; offset += hashing.RemoteChunk {
		next := &chunk{size: min(hashing.RemoteChunk, content.Size-offset), done: make(chan struct{})}
		if c.comparer.Budget.Reserve(ctx, 2*next.size) != nil {
			return
		}
		go func() {
			defer close(next.done)
			next.ours = make([]byte, next.size)
			next.theirs = make([]byte, next.size)
			next.err = content.ReadAt(ctx, next.ours, offset)
			if next.err == nil {
				next.err = object.ReadAt(ctx, next.theirs, offset)
			}
		}()
		chunks <- next
	}
}

// open lets an object at the destination be read like a remote content.
func (c *Comparer) open(object *entry.Object) *store.Content {
	version := entry.Entry{Path: entry.Path(object.Key), Size: object.Size}
	return &store.Content{
		Entry: version,
		Bytes: objectBytes{destination: c.Destination, object: object.Ref(), version: version},
		Meta:  &store.Meta{},
	}
}

type objectBytes struct {
	destination store.Reader
	object      entry.Ref
	version     entry.Entry
}

func (o objectBytes) ReadAt(ctx context.Context, p []byte, offset int64) error {
	if err := o.destination.Read(ctx, o.object, p, offset); err != nil {
		return fmt.Errorf("read it at the destination: %w", err)
	}
	return nil
}

func (o objectBytes) Current() (entry.Entry, error) { return o.version, nil }
func (o objectBytes) Close() error                  { return nil }

// reserveFor takes from the budget the memory that streaming the content holds.
func (c *Comparer) reserveFor(ctx context.Context, content *store.Content) (release func(), err error) {
	if !content.Remote() {
		return func() {}, nil
	}
	held := min(content.Size, hashing.RemoteChunk)
	if err := c.Budget.Reserve(ctx, held); err != nil {
		return nil, err
	}
	return func() { c.Budget.Release(held) }, nil
}
