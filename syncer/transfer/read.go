package transfer

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash"
	"io"

	"github.com/zeebo/xxh3"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

const (
	// A local piece up to this size is read once and held. A larger one is read
	// again from the page cache as it is sent, which keeps memory flat.
	smallPiece     = 1 << smallPieceBits
	smallPieceBits = 16
	// remoteChunk is how much one request fetches of a remote piece that is not held.
	remoteChunk = 4 * mib
)

// piece is a range of the content, hashed and ready to be sent.
type piece struct {
	store.Body
	digest   entry.Digest
	held     *[]byte
	reserved int64 // of the budget
}

// release reuses the bytes only of a piece that was sent: a failed request may still be reading them.
func (m *move) release(p *piece, sent bool) {
	if sent && p.held != nil {
		m.buffers.put(p.held)
	}
	if p.reserved > 0 {
		m.Budget.Release(p.reserved)
	}
}

// prepare reads a range once, for its sums. Also sees the bytes too.
func (m *move) prepare(ctx context.Context, offset, size int64, algorithm entry.Algorithm, also io.Writer) (piece, error) {
	p := piece{Body: store.Body{Size: size}}
	hold := size <= smallPiece
	if !hold && m.remote() {
		p.reserved = remoteChunk
		if hold = m.Budget.Fits(size); hold {
			p.reserved = size
		}
		if err := m.Budget.Reserve(ctx, p.reserved); err != nil {
			return p, err
		}
	}
	checksummer := newChecksummer(algorithm)
	if algorithm == entry.MD5 && m.Upload != nil {
		checksummer = md5Lanes().take()
		defer md5Lanes().giveBack(checksummer)
	}
	var err error
	if hold {
		p.held = m.buffers.get(size)
		held := (*p.held)[:size]
		err = m.ReadAt(ctx, held, offset)
		checksummer.Write(held)
		_, _ = also.Write(held) // a hash takes everything
		p.digest = xxh3.Hash128(held).Bytes()
		p.Open = func() io.Reader { return bytes.NewReader(held) }
	} else {
		digester := newDigester()
		err = stream(ctx, m.Content, offset, size, checksummer, digester, also)
		digest := digestOf(digester)
		p.digest = digest
		p.Open = func() io.Reader {
			return &pinnedReader{from: Section(ctx, m.Content, offset, size), left: size, digester: newDigester(), digest: digest}
		}
	}
	if err != nil {
		m.release(&p, false)
	}
	p.Checksum = entry.Checksum{Algorithm: algorithm, Sum: checksummer.Sum(nil)}
	return p, err
}

// Section reads a range of a content, in large requests if it is remote.
func Section(ctx context.Context, content *store.Content, offset, size int64) io.Reader {
	reader := io.NewSectionReader(readerAt{ctx, content}, offset, size)
	if content.Meta == nil {
		return reader
	}
	return bufio.NewReaderSize(reader, int(min(size, remoteChunk)))
}

type readerAt struct {
	ctx     context.Context
	content *store.Content
}

func (r readerAt) ReadAt(p []byte, offset int64) (int, error) {
	if err := r.content.ReadAt(r.ctx, p, offset); err != nil {
		return 0, err
	}
	return len(p), nil
}

func stream(ctx context.Context, content *store.Content, offset, size int64, to ...io.Writer) error {
	buffer := pace.BorrowBuffer()
	defer pace.ReturnBuffer(buffer)
	_, err := io.CopyBuffer(io.MultiWriter(to...), Section(ctx, content, offset, size), buffer[:])
	return err
}

// pinnedReader withholds the end of a body whose bytes are no longer those that
// were hashed, so that a mix is never stored, even by a server that checks nothing.
type pinnedReader struct {
	from     io.Reader
	left     int64
	digester hash.Hash
	digest   entry.Digest
}

func (r *pinnedReader) Read(p []byte) (int, error) {
	n, err := r.from.Read(p)
	r.digester.Write(p[:n])
	if r.left -= int64(n); n > 0 && r.left == 0 && digestOf(r.digester) != r.digest {
		err = entry.ErrChanged
	}
	if err == nil || errors.Is(err, io.EOF) && r.left == 0 {
		return n, err
	}
	// As a Failure, it is not taken for a fault of the network that it was bound for.
	return 0, &entry.Failure{Err: err, Cure: entry.CureOf(err)}
}

// sameBytes reports whether the content is that of a record, by its digests.
func (m *move) sameBytes(ctx context.Context, record *entry.Record) (bool, error) {
	if record.Size != m.Size || m.remote() {
		return false, nil
	}
	if same, known := m.compared[record]; known {
		return same, nil
	}
	same, err := m.hashesTo(ctx, record.PartSize, record.Parts, io.Discard)
	if same && err == nil {
		err = m.confirm(ctx, record.PartSize, record.Parts)
	}
	if m.compared == nil {
		m.compared = map[*entry.Record]bool{}
	}
	m.compared[record] = same
	return same, err
}

// hashesTo stops at the first part that differs. Also sees the bytes too.
func (m *move) hashesTo(ctx context.Context, partSize int64, digests []entry.Digest, also io.Writer) (bool, error) {
	if partSize == 0 {
		partSize = m.Size
	}
	for i, digest := range digests {
		if found, err := m.digestAt(ctx, int64(i)*partSize, partSize, also); err != nil || found != digest {
			return false, err
		}
	}
	return len(digests) > 0 || m.Size == 0, nil
}

func (m *move) digestAt(ctx context.Context, offset, partSize int64, also io.Writer) (entry.Digest, error) {
	digester := newDigester()
	err := stream(ctx, m.Content, offset, min(partSize, m.Size-offset), digester, also)
	return digestOf(digester), err
}

// confirm makes sure that the bytes with these digests are one version of the
// source. A file that only grew, or was renamed meanwhile, passes if they read the
// same again; the record then keeps the old stat, so the rest follows.
func (m *move) confirm(ctx context.Context, partSize int64, digests []entry.Digest) error {
	now, err := m.Current()
	if err != nil {
		return err
	}
	touched := !now.SameVersion(&m.Entry)
	// A ctime also moves when a name comes or goes, which leaves nothing to send.
	now.ChangeTime = m.ChangeTime
	m.stale = !now.SameVersion(&m.Entry)
	// The parts of a file are read so far apart that an unsure stat cannot vouch for them.
	if !touched && (!m.unsure || partSize == 0) {
		return nil
	}
	grew := now.Size > m.Size && m.mayGrow()
	if !grew && (now.Size != m.Size || now.ModTime != m.ModTime) {
		return entry.ErrChanged
	}
	whole := newDigester()
	same, err := m.hashesTo(ctx, partSize, digests, whole)
	if err == nil && (!same || grew && m.pinned != nil && digestOf(whole) != *m.pinned) {
		return entry.ErrChanged
	}
	return err
}

// checkRead holds what was read from a remote source against what that source says of it.
func (m *move) checkRead(read ...entry.Checksum) error {
	for _, checksum := range read {
		if claimed := checksumBy(checksum.Algorithm, m.Checksums); claimed != nil && !bytes.Equal(claimed, checksum.Sum) {
			return entry.WithCure(fmt.Errorf("%w: its bytes do not have the %s that the source states", errDamaged, checksum.Algorithm),
				"run again; if this stays, the source's copy is damaged")
		}
	}
	return nil
}

var errDamaged = errors.New("it arrived damaged")
