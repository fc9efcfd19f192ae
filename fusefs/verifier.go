package fusefs

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"sync"

	"sync-agent/state/entry"
	"sync-agent/syncer/hashing"
	"sync-agent/syncer/pace"
)

// maxSpans bounds what a part remembers of reads that came out of order.
const maxSpans = 32

var errDamaged = errors.New("its bytes are not those that were stored")

// verifier holds the bytes that the kernel is given against the sums in a file's record. Reads come in any
// order, and what the kernel has cached it does not ask for again. So the read that fails is the one that
// would have completed a damaged part, wherever in the part it lies.
type verifier struct {
	size, partSize int64
	sums           [][]byte // of each part; nil if the record has none
	newHash        func() hash.Hash

	mu    sync.Mutex
	parts map[int64]*partCheck // those that have been read from, by index
}

func newVerifier(record *entry.Record) *verifier {
	v := &verifier{size: record.Size, partSize: max(record.Size, 1), parts: map[int64]*partCheck{}}
	partSize := cmp.Or(record.PartSize, v.partSize)
	switch {
	case record.HasDigests() && int64(len(record.Parts)) == hashing.CountParts(record.Size, partSize):
		v.partSize = partSize
		v.newHash = hashing.NewDigester
		for i := range record.Parts {
			v.sums = append(v.sums, record.Parts[i][:])
		}
	case record.Checksum.Algorithm != entry.NoChecksum:
		v.newHash = func() hash.Hash { return hashing.NewChecksummer(record.Checksum.Algorithm) }
		v.sums = [][]byte{record.Checksum.Sum}
	}
	return v
}

// check is told of bytes before they are handed out. It reads from the file those that were handed out before their turn.
func (v *verifier) check(p []byte, offset int64, file io.ReaderAt) error {
	for len(p) > 0 && v.sums != nil {
		part := v.partAt(offset)
		n := min(int64(len(p)), part.end-offset)
		if err := part.check(p[:n], offset, file); err != nil {
			return err
		}
		p = p[n:]
		offset += n
	}
	return nil
}

func (v *verifier) partAt(offset int64) *partCheck {
	v.mu.Lock()
	defer v.mu.Unlock()
	index := offset / v.partSize
	part := v.parts[index]
	if part == nil {
		start := index * v.partSize
		part = &partCheck{span: span{start, min(start+v.partSize, v.size)}, sum: v.sums[index], newHash: v.newHash, next: start}
		v.parts[index] = part
	}
	return part
}

// allPassed reports whether each part that was read from has been found right. No read may be under way.
func (v *verifier) allPassed() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, part := range v.parts {
		if !part.passed() {
			return false
		}
	}
	return true
}

type span struct{ start, end int64 }

// partCheck hashes one part from its start, as far as it has been read without a gap.
type partCheck struct {
	span
	sum     []byte
	newHash func() hash.Hash

	mu      sync.Mutex
	next    int64     // the first byte that has not been hashed
	hasher  hash.Hash // nil before the first byte and after the last
	ahead   []span    // what has been handed out beyond next
	damaged bool
}

func (c *partCheck) passed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.next == c.end && !c.damaged
}

func (c *partCheck) check(p []byte, offset int64, file io.ReaderAt) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if offset == c.start && c.next == c.end && !c.damaged {
		c.next = c.start // the kernel has dropped the part, and it is being read anew
	}
	switch end := offset + int64(len(p)); {
	case offset > c.next:
		c.noteAhead(span{offset, end})
	case end > c.next:
		c.hash(p[c.next-offset:])
	}
	if err := c.catchUp(file); err != nil {
		return err
	}
	if c.damaged {
		return entry.WithCure(fmt.Errorf("%w, between %d and %d", errDamaged, c.start, c.end),
			"close it and read it again; if this stays, the object is damaged: run agent verify --deep")
	}
	return nil
}

// noteAhead may take the gaps between spans for handed out too. They are then only fetched and hashed early.
func (c *partCheck) noteAhead(read span) {
	if len(c.ahead) == maxSpans {
		for _, other := range c.ahead {
			read = span{min(read.start, other.start), max(read.end, other.end)}
		}
		c.ahead = c.ahead[:0]
	}
	c.ahead = append(c.ahead, read)
}

// catchUp hashes the spans that next has reached. After reads that only overtook one another, the file still has them in memory.
func (c *partCheck) catchUp(file io.ReaderAt) error {
	for {
		c.ahead = slices.DeleteFunc(c.ahead, func(s span) bool { return s.end <= c.next })
		reached := slices.IndexFunc(c.ahead, func(s span) bool { return s.start <= c.next })
		if reached < 0 {
			return nil
		}
		if err := c.hashFrom(file, min(c.ahead[reached].end-c.next, pace.BufferSize)); err != nil {
			return err
		}
	}
}

func (c *partCheck) hashFrom(file io.ReaderAt, size int64) error {
	buffer := pace.BorrowBuffer()
	defer pace.ReturnBuffer(buffer)
	if _, err := file.ReadAt(buffer[:size], c.next); err != nil {
		return err
	}
	c.hash(buffer[:size])
	return nil
}

func (c *partCheck) hash(p []byte) {
	if c.hasher == nil {
		c.hasher = c.newHash()
	}
	c.hasher.Write(p)
	c.next += int64(len(p))
	if c.next == c.end {
		c.damaged = !bytes.Equal(c.hasher.Sum(nil), c.sum)
		c.hasher = nil
	}
}
