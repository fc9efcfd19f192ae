package transfer

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"sync-agent/state/entry"
	"sync-agent/syncer/hashing"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

// A relayed part goes to the destination as it arrives, and is hashed on the way. That takes no memory to
// speak of, so as many can be under way as the network has room for. The destination gets one try at such
// bytes. If that fails, the part is fetched again and held, and each end has its own retries.

// errNotRelayed says that the destination has not taken a relayed part.
var errNotRelayed = errors.New("the part could not be relayed")

// relayRecord tells a destination that takes no relayed part, as behind some gateways, from one that had a fault.
type relayRecord struct{ taken, refused atomic.Bool }

func (m *Mover) canRelay(content *store.Content) bool {
	isRefused := m.relays.refused.Load() && !m.relays.taken.Load()
	return m.limits.StreamsParts && content.TakesRequests() && !isRefused
}

// prefersRelay is false under a limit and on a slow network, where one end could be kept idle until it is cut.
func (m *Mover) prefersRelay(content *store.Content) bool {
	return m.canRelay(content) && content.Stream != nil && !m.endpoints.Limited() && !m.endpoints.Slow()
}

func (u *multipart) relays(part *entry.Part) bool {
	m := u.mover
	content := u.write.Input.Content
	_, mayBeOnServer := u.onServer[part.Number]
	switch {
	case mayBeOnServer, u.chain != nil, u.upload.Algorithm != entry.CRC64NVME, !m.canRelay(content):
		return false
	case !m.reader.budget.Fits(part.Size):
		return true // it would else be fetched twice, to be hashed first
	}
	return m.prefersRelay(content)
}

func (u *multipart) relayPart(ctx context.Context, part *entry.Part) error {
	content := u.write.Input.Content
	stream := content.Stream
	if stream == nil {
		stream = u.streamInChunks
	}
	fetching, stop := context.WithCancel(ctx)
	defer stop()
	var refused bool
	err := stream(fetching, u.offsetOf(part.Number), part.Size, func(from io.Reader) error {
		body := &relayedBody{from: from, stop: stop}
		body.left.Store(part.Size)
		refused = u.putRelayed(ctx, part, body) != nil && body.err == nil
		return body.err
	})
	switch {
	case refused:
		return errNotRelayed
	case err != nil:
		return err
	}
	u.mover.relays.taken.Store(true)
	return u.write.Input.checkLength()
}

// streamInChunks stands in for a source that cannot stream.
func (u *multipart) streamInChunks(ctx context.Context, offset, size int64, receive func(io.Reader) error) error {
	budget := u.mover.reader.budget
	if err := budget.Reserve(ctx, hashing.RemoteChunk); err != nil {
		return err
	}
	defer budget.Release(hashing.RemoteChunk)
	return receive(hashing.Section(ctx, u.write.Input.Content, offset, size))
}

func (u *multipart) putRelayed(ctx context.Context, part *entry.Part, body *relayedBody) (err error) {
	hashes := u.newHashes(part.Number)
	defer hashes.release()
	digester := hashing.NewDigester()
	body.hashes = io.MultiWriter(append(hashes.writers(), digester)...)
	part.ETag, err = u.mover.destination.PutPart(pace.Relayed(ctx), u.upload, part.Number, store.Body{
		Size:    part.Size,
		Open:    func() io.Reader { return body },
		LateCRC: func() []byte { return hashes.checksum.Sum(nil) },
	})
	if wasRead := body.close(); err != nil || !wasRead {
		return errNotRelayed
	}
	hashes.describe(part)
	part.Digest = hashing.DigestOf(digester)
	return nil
}

// relayedBody hashes a source's bytes as a destination reads them.
type relayedBody struct {
	from   io.Reader
	hashes io.Writer
	stop   func() // ends a read that waits

	left    atomic.Int64
	closed  atomic.Bool
	reading sync.Mutex
	err     error // the source's
}

// Read fills p, since a disk takes large writes best and finds its holes in them.
func (b *relayedBody) Read(p []byte) (int, error) {
	b.reading.Lock()
	defer b.reading.Unlock()
	left := b.left.Load()
	switch {
	case left == 0:
		return 0, io.EOF
	case b.closed.Load():
		return 0, io.ErrClosedPipe
	}
	p = p[:min(int64(len(p)), left)]
	if _, err := io.ReadFull(b.from, p); err != nil {
		if !b.closed.Load() {
			b.err = err
		}
		return 0, sourceFailure(err)
	}
	defer b.left.Add(-int64(len(p)))
	return b.hashes.Write(p)
}

// close ends a read that a failed request has left behind, and reports whether all the bytes were read.
func (b *relayedBody) close() (wasRead bool) {
	b.closed.Store(true)
	if b.left.Load() == 0 {
		return true
	}
	if !b.reading.TryLock() {
		b.stop()
		b.reading.Lock()
	}
	b.reading.Unlock()
	return false
}
