package pace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/cenkalti/backoff/v4"

	"sync-agent/state/entry"
)

var (
	// ErrUnreachable is how an Impatient request fails during an outage.
	ErrUnreachable = errors.New("it cannot be reached")
	// ErrHopeless marks an endpoint's refusal that only a change of settings can cure.
	ErrHopeless = errors.New("a setting is refused")
	// ErrForeignReply marks an answer from something on the way to the endpoint, such as a
	// gateway. If it lasts it is an outage, even though the probe gets through.
	ErrForeignReply = errors.New("the reply is not the store's own")
	ErrGaveUp       = errors.New("gave up")
)

// impatientTries take about a second and a half.
const impatientTries = 6

// retryPolicy is how a request is tried again while the endpoint is up.
type retryPolicy struct {
	probeAt int // the failure from which on the endpoint itself is probed
	tries   int
}

func policyFor(class entry.Class) retryPolicy {
	if class == entry.Throttled {
		return retryPolicy{probeAt: 5, tries: 30}
	}
	return retryPolicy{probeAt: 2, tries: 7}
}

// IsStall reports whether a request was cut for lack of progress.
func IsStall(err error) bool { return errors.Is(err, os.ErrDeadlineExceeded) }

// Backoff is the project's one schedule of delays, from first up to longest.
func Backoff(first, longest time.Duration) backoff.BackOff {
	return backoff.NewExponentialBackOff(
		backoff.WithInitialInterval(first),
		backoff.WithMultiplier(2),
		backoff.WithMaxInterval(longest),
		backoff.WithMaxElapsedTime(0),
	)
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
func (e *Endpoint) Do(ctx context.Context, size int64, request func() error) error {
	if e.failing.Load() && isRelayed(ctx) {
		if outage := e.Outage(); outage != nil {
			return outage
		}
	}
	r := retrier{endpoint: e}
	for {
		err := e.attempt(ctx, size, request)
		switch {
		case err != nil && ctx.Err() != nil:
			return context.Cause(ctx)
		case entry.ClassOf(err) == entry.ThisFile, isOneTry(ctx):
			return err
		case e.OutageTimeout > 0 && errors.Is(err, ErrHopeless):
			return err
		case isImpatient(ctx):
			err = r.retryBriefly(ctx, err)
		default:
			err = r.retry(ctx, err)
		}
		if err != nil {
			return err
		}
	}
}

// retrier follows the failures of one request. Its methods wait until the next try is due, or return the final error.
type retrier struct {
	endpoint *Endpoint
	tries    int // those that count against the request
	delays   backoff.BackOff
	outage   *failureStreak // the last one that the request was part of
}

func (r *retrier) retryBriefly(ctx context.Context, err error) error {
	if entry.ClassOf(err) == entry.ThisEndpoint {
		return err
	}
	r.tries++
	if r.tries == impatientTries || IsStall(err) {
		return &entry.Failure{Class: entry.ThisEndpoint, Err: fmt.Errorf("%w: %w", ErrUnreachable, err), Cure: entry.CureOf(err)}
	}
	return r.sleep(ctx)
}

func (r *retrier) retry(ctx context.Context, err error) error {
	policy := policyFor(entry.ClassOf(err))
	lastTry := r.tries+1 >= policy.tries
	var down bool
	switch {
	case entry.ClassOf(err) == entry.ThisEndpoint:
		down = true
	case lastTry && errors.Is(err, ErrForeignReply):
		down = true
	case r.tries+1 >= policy.probeAt:
		down = r.endpoint.isDown(ctx)
	}
	streak, gaveUp := r.endpoint.noteFailure(err, down, lastTry)
	if gaveUp != nil {
		return gaveUp
	}
	if down {
		return r.joinOutage(ctx, streak)
	}
	r.tries++
	if lastTry {
		return &entry.Failure{Err: fmt.Errorf("%w (%d tries)", err, r.tries), Cure: entry.CureOf(err)}
	}
	return r.sleep(ctx)
}

// joinOutage leaves the waiting to the outage, unless other requests have ended one that this
// request was part of. Then it alone may be blocked, and must not keep pausing the others.
func (r *retrier) joinOutage(ctx context.Context, outage *failureStreak) error {
	relapsed := r.outage != nil && r.outage != outage
	r.outage = outage
	if relapsed {
		return r.sleep(ctx)
	}
	return nil
}

func (r *retrier) sleep(ctx context.Context) error {
	if r.delays == nil {
		r.delays = requestBackoff()
	}
	return Sleep(ctx, r.delays.NextBackOff())
}
