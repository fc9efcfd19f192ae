package store

import (
	"math/bits"
	"sync"
	"time"
)

// Request is a kind of request, as providers tell them apart on a bill.
type Request uint8

const (
	PutRequest Request = iota
	PartRequest
	// MultipartRequest begins or completes an upload in parts.
	MultipartRequest
	// CopyRequest copies an object or a part on the server.
	CopyRequest
	ListRequest
	HeadRequest
	GetRequest
	// DeleteRequest deletes one object or a batch, or aborts an upload.
	DeleteRequest
	RequestKinds
)

func (r Request) String() string {
	return [RequestKinds]string{"put", "part", "multipart", "copy", "list", "head", "get", "delete"}[r]
}

// Load is what a run asks of its two ends.
type Load struct {
	Requests [RequestKinds]int64
	// Bodies are the objects and parts whose bytes are moved, by the number of bits in their size.
	Bodies [64]Bodies
	// PartBytes are those of the bytes that go in parts.
	PartBytes int64
	// Markers are the objects that stand for folders.
	Markers int64
	// Thaws are the archived objects that must be waited for.
	Thaws int64
	// RoundTrip is the time of the quickest reply, or zero if no request has been made.
	RoundTrip time.Duration
}

type Bodies struct{ Count, Bytes int64 }

func (l *Load) AllRequests() (all int64) {
	for _, count := range l.Requests {
		all += count
	}
	return all
}

func (l *Load) AllBodies() (all Bodies) {
	for _, bodies := range l.Bodies {
		all.Count += bodies.Count
		all.Bytes += bodies.Bytes
	}
	return all
}

// Add takes in the requests and the bodies of another run.
func (l *Load) Add(other *Load) {
	for kind, count := range other.Requests {
		l.Requests[kind] += count
	}
	for class, bodies := range other.Bodies {
		l.Bodies[class].Count += bodies.Count
		l.Bodies[class].Bytes += bodies.Bytes
	}
}

// Forecast gathers a run's Load from its dry run: the reads that both make, and the writes that
// only the run would. It is safe for concurrent use. A nil Forecast counts nothing.
type Forecast struct {
	mu   sync.Mutex
	load Load
}

func (f *Forecast) Load() Load {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.load
}

func (f *Forecast) update(change func(*Load)) {
	if f == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	change(&f.load)
}

// Count is for requests that the run would make. A negative count takes back one that it would not.
func (f *Forecast) Count(kind Request, count int64) {
	f.update(func(l *Load) { l.Requests[kind] += count })
}

// ForgetRequests is for those that came before the dry run.
func (f *Forecast) ForgetRequests() { f.update(func(l *Load) { clear(l.Requests[:]) }) }

// Answered is for a request that the dry run has made itself.
func (f *Forecast) Answered(kind Request, took time.Duration) {
	f.update(func(l *Load) {
		l.Requests[kind]++
		if l.RoundTrip == 0 || took < l.RoundTrip {
			l.RoundTrip = took
		}
	})
}

// Move is for the bytes of one object or part.
func (f *Forecast) Move(size int64, isPart bool) {
	f.update(func(l *Load) {
		bodies := &l.Bodies[bits.Len64(uint64(size))]
		bodies.Count++
		bodies.Bytes += size
		if isPart {
			l.PartBytes += size
		}
	})
}

func (f *Forecast) Thaw() { f.update(func(l *Load) { l.Thaws++ }) }
