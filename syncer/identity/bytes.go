package identity

import (
	"context"
	"fmt"

	"sync-agent/state/entry"
	"sync-agent/syncer/hashing"
	"sync-agent/syncer/store"
)

func (c *comparison) byBytes(ctx context.Context) (Match, error) {
	digester := c.newDigester()
	same, err := c.comparer.CompareBytes(ctx, Reading{
		Content: c.pair.Content,
		Object:  c.comparer.open(&c.pair.Object).ReadAt,
		Equal:   digester,
	})
	c.keepDigests(digester)
	return verdict(same, ByBytes), err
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
	if !content.TakesRequests() {
		return func() {}, nil
	}
	held := min(content.Size, hashing.RemoteChunk)
	if err := c.Budget.Reserve(ctx, held); err != nil {
		return nil, err
	}
	return func() { c.Budget.Release(held) }, nil
}
