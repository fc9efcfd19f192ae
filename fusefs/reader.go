package fusefs

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
)

const (
	// maxPiece is long enough to hide a request's latency, and short enough that the
	// first of many parallel ones is soon there. Under 2 MiB, it counts as one request against the endpoint's
	// concurrency.
	maxPiece = 15 * minPiece
	minPiece = 128 << 10
	// abandonedAfter is how long bytes that were fetched ahead wait for their reader.
	abandonedAfter = 20 * time.Second
)

// Objects is where the bytes are. Read is as in store.Reader.
type Objects interface {
	Read(ctx context.Context, object entry.Ref, p []byte, offset int64) error
}

// Reader fetches files. What is asked for goes straight into the caller's buffer
// and never waits for memory; all that is fetched ahead shares one budget.
type Reader struct {
	lifetime context.Context
	objects  Objects
	memory   int64
	budget   *pace.Budget
	buffers  sync.Pool
	// readingAhead counts the open files that read ahead.
	readingAhead atomic.Int64
	prefetcher   *prefetcher
}

// NewReader makes requests until ctx ends. No caller can cancel one, so a signal spoils no read.
func NewReader(ctx context.Context, objects Objects, index Index, memory int64) *Reader {
	r := &Reader{lifetime: ctx, objects: objects, memory: memory, budget: pace.NewBudget(memory)}
	r.buffers.New = func() any { return new([maxPiece]byte) }
	r.prefetcher = newPrefetcher(r, index)
	return r
}

// readAheadShare is how much memory one file may read ahead into. A quarter of the whole is kept for small files.
func (r *Reader) readAheadShare() int64 { return r.memory * 3 / 4 / max(r.readingAhead.Load(), 1) }

func (r *Reader) objectsOf(v version) Objects { return cmp.Or[Objects](v.past, r.objects) }

func (r *Reader) fetch(v version, p []byte, offset int64) error {
	return r.objectsOf(v).Read(pace.Urgent(r.lifetime), v.ref(), p, offset)
}

// piece is a range that is fetched ahead. Its memory is freed when its last holder lets go.
type piece struct {
	offset  int64
	data    []byte
	err     error
	done    chan struct{} // closed once data or err is final
	holders atomic.Int32
	free    func()
}

func (p *piece) end() int64 { return p.offset + int64(len(p.data)) }

func (p *piece) release() {
	if p.holders.Add(-1) == 0 {
		p.free()
	}
}

// fetchAhead returns a piece with one holder, or nil if the budget has no room.
func (r *Reader) fetchAhead(v version, offset, size int64) *piece {
	if !r.budget.TryReserve(size) {
		return nil
	}
	ctx, cancel := context.WithCancel(r.lifetime)
	p := &piece{offset: offset, done: make(chan struct{})}
	p.holders.Store(1)
	if size == maxPiece {
		p.data = r.buffers.Get().(*[maxPiece]byte)[:]
	} else {
		p.data = make([]byte, size)
	}
	go func() {
		p.err = r.objectsOf(v).Read(ctx, v.ref(), p.data, offset)
		close(p.done)
	}()
	p.free = func() {
		cancel()
		<-p.done // a cancelled request ends at once
		if size == maxPiece {
			r.buffers.Put((*[maxPiece]byte)(p.data))
		}
		r.budget.Release(size)
	}
	return p
}
