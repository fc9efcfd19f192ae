// Package pace decides when a request may go: how many at once, how fast, and
// what happens after a failure.
//
// Every request to a server passes through its Endpoint, so the retry policy exists
// once. The Endpoint tells a bad file from a bad server: the first fails after a few
// tries, the second is an outage, which pauses all requests and uses up no tries.
package pace

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"sync-agent/state/entry"
)

// Gate holds requests back, as a pause or a time window does.
type Gate interface {
	Wait(ctx context.Context) error
}

// Observer hears what happens at an endpoint. It must not block.
type Observer interface {
	// Requested is called after each attempt, with its error if it had one.
	Requested(err error)
	// Interrupted is called once when an outage begins, and with nil when it ends.
	Interrupted(cause error)
	// Noticed is for something amiss that the endpoint's client has made up for.
	Noticed(news string)
}

type Options struct {
	// Concurrency fixes the number of requests in flight; zero lets it adapt.
	Concurrency int
	// Sharers is how many jobs share the process's file descriptors.
	Sharers int
	// MaxRequests is the most in flight that there is memory for; zero is any number.
	MaxRequests int
	// StallTimeout cuts a connection that moves no bytes for this long.
	StallTimeout time.Duration
	// OutageTimeout is how long requests keep being tried while none succeeds; zero is for ever.
	OutageTimeout time.Duration
	Gates         []Gate
	Meters        []Meter
	// Limits let requests in, by the bandwidth that is left in the direction of Flow.
	Limits   Limits
	Flow     Direction
	Observer Observer
}

// Endpoint paces the requests to one server or disk.
type Endpoint struct {
	Options
	slots          *slotPool
	probe          func(context.Context) error
	probes         singleflight.Group
	lastCrawl      atomic.Int64 // when a request older than StallTimeout last moved bytes, in Unix nanoseconds
	silence        silence
	fewDescriptors bool

	failing    atomic.Bool // streak is not nil; spares healthy requests the lock
	mu         sync.Mutex
	streak     *failureStreak
	lastOutage time.Time // when the latest outage that is over began
}

func NewEndpoint(opts Options) *Endpoint {
	const (
		reservedDescriptors = 100 // for the state and the scan
		descriptorsPerSlot  = 4   // a socket, an open file, the next one and a spare
	)
	descriptors := DescriptorLimit()/max(opts.Sharers, 1) - reservedDescriptors
	ceiling := descriptors / descriptorsPerSlot
	if opts.MaxRequests > 0 {
		ceiling = min(ceiling, opts.MaxRequests)
	}
	return &Endpoint{
		Options:        opts,
		slots:          newSlotPool(opts.Concurrency, max(ceiling, minLimit)),
		fewDescriptors: descriptors <= 0,
	}
}

// SetProbe gives the endpoint a cheap request that succeeds if it is up.
// Without one, every failure counts against its own request.
func (e *Endpoint) SetProbe(probe func(context.Context) error) { e.probe = probe }

// Capacity is how many requests of this size may be in flight just now.
func (e *Endpoint) Capacity(size int64) int { return e.slots.capacity(size) }

// MaxInFlight is the most requests that can ever be under way at once.
func (e *Endpoint) MaxInFlight() int { return max(MaxSlots, e.Concurrency) + urgentSlots }

// Slow reports whether the endpoint was last measured at under a few megabytes a second.
func (e *Endpoint) Slow() bool {
	rate := e.slots.measuredRate()
	return rate > 0 && rate < 4<<20
}

// NoteCrawling records that a request older than StallTimeout has moved bytes.
func (e *Endpoint) NoteCrawling(now time.Time) { e.lastCrawl.Store(now.UnixNano()) }

// attempt makes one try of a request, once an outage, the slots, the gates and the limits all let it.
func (e *Endpoint) attempt(ctx context.Context, size int64, request func() error) error {
	if e.failing.Load() && !isImpatient(ctx) {
		release, err := e.awaitTurn(ctx)
		if err != nil {
			return err
		}
		defer release()
	}
	slot, err := e.slots.acquire(ctx, size)
	if err != nil {
		return err
	}
	acquired := time.Now()
	if err := e.awaitAdmission(ctx, size); err != nil {
		e.slots.release(slot, err)
		return err
	}
	slot.began = time.Now()
	err = e.listenDuring(ctx, request)
	slot.limited = e.Limits.delayedSince(acquired)
	e.slots.release(slot, err)
	if ctx.Err() != nil {
		return err
	}
	if e.Observer != nil {
		e.Observer.Requested(err)
	}
	// A refusal that concerns one file shows as well as a success that the endpoint is up.
	if e.failing.Load() && entry.ClassOf(err) == entry.ThisFile {
		e.endStreak()
	}
	return err
}
