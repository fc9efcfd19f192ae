package transfer

import (
	"bytes"
	"context"
	"errors"
	"hash"
	"io"

	"sync-agent/state/entry"
	"sync-agent/syncer/hashing"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

// A local piece up to this size is read once and held. A larger one is read
// again from the page cache as it is sent, which keeps memory flat.
const (
	smallPieceBits = 16
	smallPiece     = 1 << smallPieceBits
)

// piece is a range of a content, hashed and ready to be sent.
type piece struct {
	body     store.Body
	digest   entry.Digest
	isHeld   bool // or else it is read again to be sent
	held     *[]byte
	reserved int64 // of the budget
}

// pieceReader prepares pieces within a budget of memory.
type pieceReader struct {
	budget  *pace.Budget
	buffers buffers
}

// reserve waits until there is memory for a piece, which must then be released.
func (r *pieceReader) reserve(ctx context.Context, content *store.Content, size int64) (*piece, error) {
	p := &piece{body: store.Body{Size: size}, isHeld: size <= smallPiece}
	if p.isHeld || !content.TakesRequests() {
		return p, nil
	}
	p.isHeld = r.budget.Fits(size)
	p.reserved = hashing.RemoteChunk
	if p.isHeld {
		p.reserved = size
	}
	return p, r.budget.Reserve(ctx, p.reserved)
}

// read reads the piece once, into the hashes and for its digest. The caller sets the body's checksum.
func (r *pieceReader) read(ctx context.Context, p *piece, content *store.Content, offset int64, hashes []io.Writer) error {
	if !p.isHeld {
		return p.stream(ctx, content, offset, hashes)
	}
	p.held = r.buffers.get(p.body.Size)
	return p.hold(ctx, content, offset, hashes)
}

// release reuses the bytes only of a piece that was sent: a failed request may still be reading them.
func (r *pieceReader) release(p *piece, sent bool) {
	if sent && p.held != nil {
		r.buffers.put(p.held)
	}
	if p.reserved > 0 {
		r.budget.Release(p.reserved)
	}
}

func (p *piece) hold(ctx context.Context, content *store.Content, offset int64, hashes []io.Writer) error {
	held := (*p.held)[:p.body.Size]
	if err := content.ReadAt(ctx, held, offset); err != nil {
		return err
	}
	for _, hasher := range hashes {
		_, _ = hasher.Write(held) // a hash takes everything
	}
	p.digest = hashing.DigestBytes(held)
	p.body.Open = func() io.Reader { return bytes.NewReader(held) }
	return nil
}

func (p *piece) stream(ctx context.Context, content *store.Content, offset int64, hashes []io.Writer) error {
	size := p.body.Size
	digester := hashing.NewDigester()
	if err := hashing.Stream(ctx, content, offset, size, append(hashes, digester)...); err != nil {
		return err
	}
	p.digest = hashing.DigestOf(digester)
	p.body.Open = func() io.Reader { return newCheckedReader(hashing.Section(ctx, content, offset, size), size, p.digest) }
	return nil
}

// checkedReader withholds the end of a body whose bytes are no longer those that
// were hashed, so that a mix is never stored, even by a server that checks nothing.
type checkedReader struct {
	from     io.Reader
	left     int64
	digester hash.Hash
	digest   entry.Digest
}

func newCheckedReader(from io.Reader, size int64, digest entry.Digest) *checkedReader {
	return &checkedReader{from: from, left: size, digester: hashing.NewDigester(), digest: digest}
}

func (r *checkedReader) Read(p []byte) (int, error) {
	n, err := r.from.Read(p)
	r.digester.Write(p[:n])
	r.left -= int64(n)
	if n > 0 && r.left == 0 && hashing.DigestOf(r.digester) != r.digest {
		err = entry.ErrChanged
	}
	if err == nil || errors.Is(err, io.EOF) && r.left == 0 {
		return n, err
	}
	return 0, sourceFailure(err)
}

// sourceFailure keeps an error in reading a body from being taken for a fault of the network that it was bound for.
func sourceFailure(err error) error { return entry.WithCure(err, entry.CureOf(err)) }
