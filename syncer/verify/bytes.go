package verify

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/syncer/transfer"
)

const (
	// chunkSize is how much of each side one request reads.
	chunkSize = 4 << 20
	// chunksAtOnce lets a single large file fill a far link.
	chunksAtOnce = 16
)

// compareBytes reads both sides, which have one size.
func (c *comparison) compareBytes(ctx context.Context, content *store.Content, object *entry.Object) error {
	group, reading := errgroup.WithContext(ctx)
	group.SetLimit(chunksAtOnce)
	for offset := int64(0); offset < content.Size && reading.Err() == nil; offset += chunkSize {
		group.Go(func() error {
			size := min(chunkSize, content.Size-offset)
			if err := c.Budget.Reserve(reading, 2*size); err != nil {
				return err
			}
			defer c.Budget.Release(2 * size)
			ours, theirs := make([]byte, size), make([]byte, size)
			if err := content.ReadAt(reading, ours, offset); err != nil {
				return err
			}
			if err := c.Destination.Read(reading, object.Ref(), theirs, offset); err != nil {
				return fmt.Errorf("read it at the destination: %w", err)
			}
			if !bytes.Equal(ours, theirs) {
				return otherBytes
			}
			return nil
		})
	}
	return cmp.Or(group.Wait(), context.Cause(ctx))
}

// compareDigests holds a content against the digests of what was sent.
func compareDigests(ctx context.Context, content *store.Content, record *entry.Record) error {
	buffer := pace.BorrowBuffer()
	defer pace.ReturnBuffer(buffer)
	partSize := cmp.Or(record.PartSize, content.Size)
	for i, digest := range record.Parts {
		offset, digester := int64(i)*partSize, xxh3.New()
		if _, err := io.CopyBuffer(digester, transfer.Section(ctx, content, offset, min(partSize, content.Size-offset)), buffer[:]); err != nil {
			return err
		}
		if digester.Sum128().Bytes() != digest {
			return otherBytes
		}
	}
	return nil
}
