// Package pace decides when a request may go: how many at once, how fast, and
// what happens after a failure.
//
// Every request to an endpoint passes through that endpoint's Endpoint, so the retry
// policy exists once. The Endpoint tells a bad file from a bad endpoint: the first
// fails after a few tries, the second pauses all requests and uses up no tries.
package pace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v4"
	"golang.org/x/sync/singleflight"

	"sync-agent/state/entry"
)

// patience says at which failure of a request the endpoint itself is probed, and
// how many tries the request gets while the endpoint is found to be up.
func patience(class entry.Class) (probeAt, tries int) {
	if class == entry.Throttled {
		return 5, 30
	}
	return 2, 7
}

// impatientTries take about a second and a half.
const impatientTries = 6

var (
	// ErrUnreachable is how an Impatient request fails during an outage.
	ErrUnreachable = errors.New("it cannot be reached")
	// ErrHopeless marks an endpoint's refusal that only a change of settings can cure.
	ErrHopeless = errors.New("a setting is refused")
	ErrGaveUp   = errors.New("gave up")
)

// IsStall reports whether a request was cut for lack of progress.
func IsStall(err error) bool { return errors.Is(err, os.ErrDeadlineExceeded) }

// Gate holds requests back, as a pause or a time window does.
type Gate interface {
	Wait(ctx context.Context) error
}

// Observer hears what happens on a link. It must not block.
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

// Endpoint paces the requests to one endpoint.
type Endpoint struct {
	Options
	*slotPool
	probe      func(context.Context) error
	crawled    atomic.Int64 // when a request older than StallTimeout last moved bytes, in Unix nanoseconds
	probes     singleflight.Group
	ailing     atomic.Bool // trouble is not nil; spares healthy requests the lock
	mu         sync.Mutex
	trouble    *trouble
	lastOutage time.Time // see Endpoints.LastOutage
}

// trouble lasts from a failure to the next success.
type trouble struct {
	began  time.Time
	since  time.Time     // from when it counts towards OutageTimeout
	outage error         // set once the endpoint, not some file, is known to be at fault
	failed int           // requests that have used up their tries
	turn   chan struct{} // held by the one request that may try during an outage
	delays backoff.BackOff
	over   chan struct{}
}

func NewEndpoint(opts Options) *Endpoint {
	// A slot may hold a socket, an open file and the next one; the rest is for the state and the scan.
	most := max((descriptorLimit()/max(opts.Sharers, 1)-100)/4, minLimit)
	return &Endpoint{Options: opts, slotPool: newSlotPool(opts.Concurrency, most)}
}

// MaxInFlight is the most requests that can ever be under way at once.
func (l *Endpoint) MaxInFlight() int { return max(MaxSlots, l.Concurrency) + urgentSlots }

// NoteCrawling records that a request older than StallTimeout has moved bytes.
func (l *Endpoint) NoteCrawling(now time.Time) { l.crawled.Store(now.UnixNano()) }

// SetProbe gives the link a cheap request that succeeds if the endpoint is up.
// Without one, every failure counts against its own request.
func (l *Endpoint) SetProbe(probe func(context.Context) error) { l.probe = probe }

// Backoff is the project's one schedule of delays, from first up to longest.
func Backoff(first, longest time.Duration) backoff.BackOff {
	return backoff.NewExponentialBackOff(
		backoff.WithInitialInterval(first), backoff.WithMultiplier(2),
		backoff.WithMaxInterval(longest), backoff.WithMaxElapsedTime(0))
}

func requestBackoff() backoff.BackOff { return Backoff(50*time.Millisecond, 5*time.Second) }

// Sleep waits for the duration or the end of ctx.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Do runs a request that moves about size bytes until it succeeds, fails for a
// reason of its own (entry.ThisFile), or the endpoint is given up (entry.ThisEndpoint).
func (l *Endpoint) Do(ctx context.Context, size int64, request func() error) error {
	var delays backoff.BackOff
	for tries := 0; ; {
		err := l.attempt(ctx, size, request)
		class := entry.ClassOf(err)
		switch {
		case err != nil && ctx.Err() != nil:
			return context.Cause(ctx)
		case class == entry.ThisFile:
			return err
		case l.OutageTimeout > 0 && errors.Is(err, ErrHopeless):
			return err
		case impatient(ctx):
			if class == entry.ThisEndpoint {
				return err
			}
			if tries++; tries == impatientTries || IsStall(err) {
				return &entry.Failure{Class: entry.ThisEndpoint, Err: fmt.Errorf("%w: %w", ErrUnreachable, err), Cure: entry.CureOf(err)}
			}
		default:
			probeAt, limit := patience(class)
			down := class == entry.ThisEndpoint || tries+1 >= probeAt && l.isDown(ctx)
			if gaveUp := l.failed(err, down, tries+1 >= limit); gaveUp != nil {
				return gaveUp
			}
			if down {
				continue // attempt waits its turn
			}
			if tries++; tries >= limit {
				return &entry.Failure{Err: fmt.Errorf("%w (%d tries)", err, tries), Cure: entry.CureOf(err)}
			}
		}
		if delays == nil {
			delays = requestBackoff()
		}
		if err := Sleep(ctx, delays.NextBackOff()); err != nil {
			return err
		}
	}
}

func (l *Endpoint) attempt(ctx context.Context, size int64, request func() error) error {
	if l.ailing.Load() && !impatient(ctx) {
		release, err := l.awaitTurn(ctx)
		if err != nil {
			return err
		}
		defer release()
	}
	slot, err := l.acquire(ctx, size)
	if err != nil {
		return err
	}
	acquired := time.Now()
	if err := l.clear(ctx, size); err != nil {
		l.release(slot, err)
		return err
	}
	slot.began = time.Now()
	err = request()
	slot.held = l.Limits.heldSince(acquired)
	l.release(slot, err)
	if ctx.Err() != nil {
		return err
	}
	if l.Observer != nil {
		l.Observer.Requested(err)
	}
	if l.ailing.Load() && entry.ClassOf(err) == entry.ThisFile {
		l.recovered()
	}
	return err
}

// awaitTurn lets requests through one at a time, ever more slowly, during an outage.
func (l *Endpoint) awaitTurn(ctx context.Context) (release func(), err error) {
	l.mu.Lock()
	t := l.trouble
	paused := t != nil && t.outage != nil
	l.mu.Unlock()
	release = func() {}
	if !paused {
		return release, nil
	}
	select {
	case t.turn <- struct{}{}:
		release = func() { <-t.turn }
	case <-t.over:
		return release, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	delay := t.delays.NextBackOff()
	if l.OutageTimeout > 0 {
		l.mu.Lock()
		delay = min(delay, time.Until(t.since.Add(l.OutageTimeout)))
		l.mu.Unlock()
	}
	select {
	case <-time.After(delay):
	case <-t.over:
	case <-ctx.Done():
	}
	return release, nil
}

func (l *Endpoint) isDown(ctx context.Context) bool {
	if l.probe == nil {
		return false
	}
	if l.Outage() != nil {
		return true
	}
	_, err, _ := l.probes.Do("", func() (any, error) { return nil, l.probe(ctx) })
	return entry.ClassOf(err) != entry.ThisFile
}

// failed notes a failure, and returns an error once it is time to give up.
func (l *Endpoint) failed(err error, down, lastTry bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.trouble == nil {
		l.trouble = &trouble{began: time.Now(), since: time.Now(), turn: make(chan struct{}, 1), delays: requestBackoff(), over: make(chan struct{})}
		l.ailing.Store(true)
	}
	if down && l.trouble.outage == nil {
		l.trouble.outage, l.trouble.since = err, time.Now()
		if l.Observer != nil {
			l.Observer.Interrupted(err)
		}
	}
	if lastTry {
		l.trouble.failed++
	}
	// An endpoint that answers the probe and fails all else is down too.
	hopeless := down || l.trouble.failed >= 100
	if !hopeless || l.OutageTimeout == 0 || time.Since(l.trouble.since) < l.OutageTimeout {
		return nil
	}
	return &entry.Failure{
		Class: entry.ThisEndpoint,
		Err:   fmt.Errorf("%w after %s (outageTimeout): %w", ErrGaveUp, l.OutageTimeout, err),
		Cure:  strings.TrimPrefix(entry.CureOf(err)+"; progress is saved, so run again then", "; "),
	}
}

func (l *Endpoint) recovered() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.trouble == nil {
		return
	}
	if l.trouble.outage != nil {
		l.lastOutage = l.trouble.began
		if l.Observer != nil {
			l.Observer.Interrupted(nil)
		}
	}
	close(l.trouble.over)
	l.trouble = nil
	l.ailing.Store(false)
}

// Outage is the cause for which requests are paused, or nil.
func (l *Endpoint) Outage() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.trouble == nil {
		return nil
	}
	return l.trouble.outage
}
