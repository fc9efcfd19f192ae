package catalog

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/xxh3"

	"sync-agent/state/entry"
)

var decompressor = sync.OnceValue(func() *zstd.Decoder {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxIndexBytes)) // the option is valid
	return decoder
})

// readAt fills p, or fails.
type readAt func(ctx context.Context, p []byte, offset int64) error

// segment is one object of a log, of which only the index has been read. Nothing in it is trusted.
type segment struct {
	Header Header
	read   readAt
	blocks []block
	starts []int64
	lasts  []place
	cache  *blockCache // nil for one that is read only once
}

type blockCache = lru.Cache[blockID, []entry.PackedChange]

type blockID struct {
	segment *segment
	number  int
}

func openSegment(ctx context.Context, size int64, read readAt, cache *blockCache) (*segment, error) {
	s := &segment{read: read, cache: cache}
	found, blocksEnd, err := s.readIndex(ctx, size)
	if err != nil {
		return nil, err
	}
	s.Header = found.Header
	s.blocks = found.Blocks
	var start int64
	for _, b := range s.blocks {
		if b.Size <= 0 || b.Size > 2*maxBlockBytes {
			return nil, errDamaged
		}
		s.starts = append(s.starts, start)
		s.lasts = append(s.lasts, placeOf([]byte(b.Last)))
		start += b.Size
	}
	if start != blocksEnd || len(s.Header.Chain) > maxChain || !slices.IsSortedFunc(s.lasts, place.compare) {
		return nil, errDamaged
	}
	return s, nil
}

func (s *segment) readIndex(ctx context.Context, size int64) (found index, start int64, err error) {
	trailer := make([]byte, trailerBytes)
	end := size - int64(trailerBytes)
	if end < 0 {
		return found, 0, errDamaged
	}
	if err := s.read(ctx, trailer, end); err != nil {
		return found, 0, err
	}
	length := int64(binary.BigEndian.Uint32(trailer))
	switch {
	case string(trailer[16:]) != magic:
		return found, 0, errDamaged
	case binary.BigEndian.Uint32(trailer[12:]) > format:
		return found, 0, errNewer
	case length > min(end, maxIndexBytes):
		return found, 0, errDamaged
	}
	text, err := s.inflate(ctx, end-length, length, binary.BigEndian.Uint64(trailer[4:]))
	if err != nil {
		return found, 0, err
	}
	if err := json.Unmarshal(text, &found); err != nil {
		return found, 0, errDamaged
	}
	return found, end - length, nil
}

func (s *segment) inflate(ctx context.Context, start, length int64, sum uint64) ([]byte, error) {
	compressed := make([]byte, length)
	if err := s.read(ctx, compressed, start); err != nil {
		return nil, err
	}
	if xxh3.Hash(compressed) != sum {
		return nil, errDamaged
	}
	plain, err := decompressor().DecodeAll(compressed, nil)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errDamaged, err)
	}
	return plain, nil
}

// block returns a block's changes, which are in order and end with the key that the index gives.
func (s *segment) block(ctx context.Context, number int) ([]entry.PackedChange, error) {
	id := blockID{s, number}
	if s.cache != nil {
		if changes, cached := s.cache.Get(id); cached {
			return changes, nil
		}
	}
	b := s.blocks[number]
	plain, err := s.inflate(ctx, s.starts[number], b.Size, b.Sum)
	if err != nil {
		return nil, err
	}
	changes, err := entry.SplitChanges(plain)
	if err != nil || len(plain) > maxBlockBytes || !s.fits(number, changes) {
		return nil, errDamaged
	}
	if s.cache != nil && len(plain) < 8*blockBytes {
		s.cache.Add(id, changes)
	}
	return changes, nil
}

func (s *segment) fits(number int, changes []entry.PackedChange) bool {
	if len(changes) == 0 || entry.Key(changes[len(changes)-1].Key()) != s.blocks[number].Last {
		return false
	}
	var previous place
	if number > 0 {
		previous = s.lasts[number-1]
	}
	for _, change := range changes {
		at := placeOf(change.Key())
		if at.compare(previous) < 0 {
			return false
		}
		previous = at
	}
	return true
}

// seek returns a cursor at the first change that is not before the place.
func (s *segment) seek(ctx context.Context, from place) (*cursor, error) {
	number, _ := slices.BinarySearchFunc(s.lasts, from, place.compare)
	c := &cursor{segment: s, nextBlock: number}
	if err := c.refill(ctx); err != nil {
		return nil, err
	}
	skipped, _ := slices.BinarySearchFunc(c.rest, from, func(change entry.PackedChange, from place) int {
		return placeOf(change.Key()).compare(from)
	})
	c.rest = c.rest[skipped:]
	return c, nil
}
