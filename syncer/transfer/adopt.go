package transfer

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"encoding/hex"
	"hash"
	"io"
	"slices"
	"strconv"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// Proof is what shows that an object already there is this file.
type Proof string

const (
	ByChecksum Proof = "checksum"
	BySize     Proof = "size"
)

// Likeness is the outcome of holding a content against an object's checksums.
type Likeness uint8

const (
	// Unproven: the object has no checksum that could be reproduced.
	Unproven Likeness = iota
	Identical
	Different
)

// identify returns a record of the object, with no version, if it has the content's bytes.
func (m *move) identify(ctx context.Context, head *store.Head) (*entry.Record, error) {
	if head.Size != m.Size {
		return nil, nil
	}
	record := &entry.Record{Entry: entry.Entry{Path: m.Path, Size: m.Size}, Key: m.Key, DestETag: head.ETag}
	// Size alone is no proof of our own write, or against a record that knows better.
	if m.Adopt == BySize && !m.wrote && !m.Wrote(head, m.Marks) && !m.recorded {
		return record, nil
	}
	// An MD5 in the metadata outlives the bytes that it was stated for. It proves nothing
	// beside an ETag that is an MD5 itself, or where our own object has been replaced.
	if plainETag := len(head.ETag) == 2*md5.Size && !head.OpaqueETag; (plainETag || m.recorded && !m.Interrupted) && !m.wrote {
		head = &store.Head{Object: head.Object, Checksums: head.Checksums, Open: head.Open}
	}
	record.PartSize = m.partSize()
	digests := newSplitter(record.PartSize, newDigester)
	likeness, proof, err := Compare(ctx, m.Content, head, digests, record.PartSize)
	if err != nil || likeness != Identical {
		return nil, err
	}
	record.Checksum = proof
	if digests.written == m.Size {
		for _, sum := range digests.Sums() {
			record.Parts = append(record.Parts, entry.Digest(sum))
		}
		err = m.confirm(ctx, record.PartSize, record.Parts)
	}
	return record, err
}

// Compare holds a content against what a destination says of an object of the same
// size, without reading the object. If it must read the content, also sees the bytes.
// A multipart ETag is tried with the usual part sizes, and with any that are given.
func Compare(ctx context.Context, content *store.Content, head *store.Head, also io.Writer, partSizes ...int64) (Likeness, entry.Checksum, error) {
	if head.Open != nil && content.Size > 0 {
		return compareLocal(ctx, content, head, also)
	}
	claims := head.Checksums
	if declared := head.Meta.MD5(); declared != nil {
		claims = append(slices.Clip(claims), entry.Checksum{Algorithm: entry.MD5, Sum: declared})
	}
	if content.Size == 0 || content.Origin != nil && SameETag(content.ETag, head.ETag) {
		return Identical, entry.Checksum{}, nil
	}
	for _, claim := range claims {
		if own := checksumBy(claim.Algorithm, content.Checksums); own != nil {
			return likenessOf(own, claim.Sum), claim, nil
		}
	}
	if len(claims) > 0 {
		hasher := newChecksummer(claims[0].Algorithm)
		err := stream(ctx, content, 0, content.Size, hasher, also)
		return likenessOf(hasher.Sum(nil), claims[0].Sum), claims[0], err
	}
	return compareETag(ctx, content, head.ETag, also, partSizes)
}

// compareLocal is for an object on this machine. If the content is remote, its own
// checksums are tried first, to spare fetching it.
func compareLocal(ctx context.Context, content *store.Content, head *store.Head, also io.Writer) (Likeness, entry.Checksum, error) {
	local, err := head.Open(ctx)
	if err != nil {
		return Unproven, entry.Checksum{}, err
	}
	defer local.Close()
	if local.Size != content.Size {
		return Different, entry.Checksum{}, nil
	}
	if content.Origin != nil {
		stated := &store.Head{Object: entry.Object{ETag: content.ETag}, Checksums: content.Checksums}
		if likeness, proof, err := Compare(ctx, local, stated, io.Discard); likeness != Unproven || err != nil {
			return likeness, proof, err
		}
	}
	ours, theirs := newDigester(), newDigester()
	err = cmp.Or(stream(ctx, content, 0, content.Size, ours, also), stream(ctx, local, 0, local.Size, theirs))
	return likenessOf(ours.Sum(nil), theirs.Sum(nil)), entry.Checksum{}, err
}

func likenessOf(ours, theirs []byte) Likeness {
	if bytes.Equal(ours, theirs) {
		return Identical
	}
	return Different
}

// compareETag can prove likeness but never a difference: encryption, and some
// providers, make ETags that only look like MD5s.
func compareETag(ctx context.Context, content *store.Content, etag string, also io.Writer, given []int64) (Likeness, entry.Checksum, error) {
	digits, suffix, inParts := strings.Cut(etag, "-")
	claimed, err := hex.DecodeString(digits)
	if err != nil || len(claimed) != md5.Size {
		return Unproven, entry.Checksum{}, nil //nolint:nilerr // an ETag may be any text
	}
	partSizes := []int64{0}
	if inParts {
		count, _ := strconv.ParseInt(suffix, 10, 64) // no size gives zero parts
		partSizes = likelyPartSizes(content.Size, count, given...)
	}
	if len(partSizes) == 0 {
		return Unproven, entry.Checksum{}, nil
	}
	guesses, writers := make([]*splitter, len(partSizes)), []io.Writer{also}
	for i, size := range partSizes {
		guesses[i] = newSplitter(size, md5.New)
		writers = append(writers, guesses[i])
	}
	if err := stream(ctx, content, 0, content.Size, writers...); err != nil {
		return Unproven, entry.Checksum{}, err
	}
	for _, guess := range guesses {
		joined := bytes.Join(guess.Sums(), nil)
		if !inParts && bytes.Equal(joined, claimed) {
			return Identical, entry.Checksum{Algorithm: entry.MD5, Sum: claimed}, nil
		} else if inParts && md5.Sum(joined) == [md5.Size]byte(claimed) {
			return Identical, entry.Checksum{}, nil
		}
	}
	return Unproven, entry.Checksum{}, nil
}

// likelyPartSizes are the usual tools' part sizes that give this many parts.
func likelyPartSizes(size, count int64, given ...int64) []int64 {
	if count <= 0 {
		return nil
	}
	sizes := []int64{roundUp(divideUp(size, count), mib), roundUp(divideUp(size, 10_000), mib), automaticPartSize(size)}
	for _, mibs := range []int64{5, 8, 10, 15, 16, 32, 50, 64, 100, 128, 256} {
		sizes = append(sizes, mibs*mib)
	}
	sizes = slices.DeleteFunc(append(sizes, given...), func(partSize int64) bool { return partSize == 0 || divideUp(size, partSize) != count })
	slices.Sort(sizes)
	if sizes = slices.Compact(sizes); count == 1 {
		return sizes[:min(len(sizes), 1)] // they all hash alike
	}
	return sizes
}

// splitter hashes each piece of a stream by itself. A size of zero makes one piece.
type splitter struct {
	size, written int64
	current       hash.Hash
	sums          [][]byte
}

func newSplitter(size int64, newHash func() hash.Hash) *splitter {
	return &splitter{size: size, current: newHash()}
}

func (s *splitter) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := int64(len(rest))
		if s.size > 0 {
			if s.written > 0 && s.written%s.size == 0 {
				s.sums = append(s.sums, s.current.Sum(nil))
				s.current.Reset()
			}
			n = min(n, s.size-s.written%s.size)
		}
		s.current.Write(rest[:n])
		s.written, rest = s.written+n, rest[n:]
	}
	return len(p), nil
}

func (s *splitter) Sums() [][]byte { return append(slices.Clip(s.sums), s.current.Sum(nil)) }
