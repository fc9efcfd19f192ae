package pace

import (
	"context"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v4"

	"sync-agent/state/entry"
)

// maxFailedRequests in a row show that an endpoint is down though it answers the probe.
const maxFailedRequests = 100

// failureStreak lasts from a failure to the next success.
type failureStreak struct {
	began  time.Time
	since  time.Time     // from when it counts towards OutageTimeout
	outage error         // set once the endpoint, not some file, is known to be at fault
	failed int           // requests that have used up their tries
	turn   chan struct{} // held by the one request that may try during an outage
	delays backoff.BackOff
	over   chan struct{}
}

func newFailureStreak(now time.Time) *failureStreak {
	return &failureStreak{
		began:  now,
		since:  now,
		turn:   make(chan struct{}, 1),
		delays: requestBackoff(),
		over:   make(chan struct{}),
	}
}

// Outage is the cause for which requests are paused, or nil.
func (e *Endpoint) Outage() error {
	_, cause := e.currentStreak()
	return cause
}

func (e *Endpoint) currentStreak() (streak *failureStreak, outage error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.streak == nil {
		return nil, nil
	}
	return e.streak, e.streak.outage
}

// awaitTurn lets requests through one at a time, ever more slowly, during an outage.
func (e *Endpoint) awaitTurn(ctx context.Context) (release func(), err error) {
	streak, outage := e.currentStreak()
	if outage == nil {
		return func() {}, nil
	}
	select {
	case streak.turn <- struct{}{}:
	case <-streak.over:
		return func() {}, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	delay := streak.delays.NextBackOff()
	if e.OutageTimeout > 0 {
		e.mu.Lock()
		delay = min(delay, time.Until(streak.since.Add(e.OutageTimeout)))
		e.mu.Unlock()
	}
	select {
	case <-time.After(delay):
	case <-streak.over:
	case <-ctx.Done():
	}
	return func() { <-streak.turn }, nil
}

// isDown asks the probe, once for all the requests that fail together.
func (e *Endpoint) isDown(ctx context.Context) bool {
	if e.probe == nil {
		return false
	}
	if e.Outage() != nil {
		return true
	}
	_, err, _ := e.probes.Do("", func() (any, error) { return nil, e.probe(ctx) })
	return entry.ClassOf(err) != entry.ThisFile
}

// noteFailure adds a failure to the streak. It returns an error once it is time to give up.
func (e *Endpoint) noteFailure(err error, down, lastTry bool) (streak *failureStreak, gaveUp error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.streak == nil {
		e.streak = newFailureStreak(time.Now())
		e.failing.Store(true)
	}
	streak = e.streak
	if down && streak.outage == nil {
		streak.outage = err
		streak.since = time.Now()
		if e.Observer != nil {
			e.Observer.Interrupted(err)
		}
	}
	if lastTry {
		streak.failed++
	}
	unusable := down || streak.failed >= maxFailedRequests
	timedOut := e.OutageTimeout > 0 && time.Since(streak.since) >= e.OutageTimeout
	if unusable && timedOut {
		return streak, e.gaveUp(err)
	}
	return streak, nil
}

func (e *Endpoint) gaveUp(err error) error {
	cure := "progress is saved, so run again then"
	if first := entry.CureOf(err); first != "" {
		cure = first + "; " + cure
	}
	return &entry.Failure{
		Class: entry.ThisEndpoint,
		Err:   fmt.Errorf("%w after %s (outageTimeout): %w", ErrGaveUp, e.OutageTimeout, err),
		Cure:  cure,
	}
}

func (e *Endpoint) endStreak() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.streak == nil {
		return
	}
	if e.streak.outage != nil {
		e.lastOutage = e.streak.began
		if e.Observer != nil {
			e.Observer.Interrupted(nil)
		}
	}
	close(e.streak.over)
	e.streak = nil
	e.failing.Store(false)
}

// discountWait keeps a wait at a gate or a limit from counting towards OutageTimeout.
func (e *Endpoint) discountWait(waitingSince time.Time) {
	if !e.failing.Load() {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if streak := e.streak; streak != nil {
		waited := min(time.Since(waitingSince), time.Since(streak.since))
		streak.since = streak.since.Add(waited)
	}
}
