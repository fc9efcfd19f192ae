package pace

import (
	"context"
	"time"
)

// Metering alone would share a low rate among a window full of requests. Each
// would take minutes, fall silent for longer than servers allow, run on long after
// closing time, and keep a fresh change waiting. So a request is let in only when
// there is bandwidth to spare, or when its lane would otherwise get less than its share.

const (
	// There is a lane for small and for large requests, of the backlog and of fresh changes.
	laneCount    = 4
	smallRequest = 64 << 10
	headerBytes  = 1 << 10
	// An Impatient request is counted in full, but waits for no longer than this.
	impatientHold = 2 * time.Second
)

// lane lets its requests in one at a time, in order.
type lane struct {
	turn chan struct{}
	due  time.Time // when the next goes in, whatever the other lanes do
}

// ticket is a request that waits to be let in.
type ticket struct {
	direction Direction
	size      int64
	lane      int
}

// clear returns when the gates are open and the limits allow a request of this size.
func (l *Endpoint) clear(ctx context.Context, size int64) error {
	if impatient(ctx) {
		return l.Limits.count(ctx)
	}
	defer l.excuse(time.Now())
	if len(l.Limits) == 0 {
		return l.passGates(ctx)
	}
	t := ticket{direction: l.Flow, size: size}
	if size > smallRequest {
		t.lane++
	}
	if IsUrgent(ctx) {
		t.lane += 2
	}
	// The job's turn is kept throughout, so requests never pile up behind the agent's
	// limit or a gate, to go in a burst later. The agent's turn is never kept at a gate.
	return l.Limits[0].inTurn(ctx, t, func() error {
		if err := l.passGates(ctx); err != nil {
			return err
		}
		if err := l.Limits[0].admit(ctx, t); err != nil {
			return err
		}
		for _, shared := range l.Limits[1:] {
			if err := shared.inTurn(ctx, t, func() error { return shared.admit(ctx, t) }); err != nil {
				return err
			}
		}
		return l.passGates(ctx)
	})
}

func (l *Endpoint) passGates(ctx context.Context) error {
	for _, gate := range l.Gates {
		if err := gate.Wait(ctx); err != nil {
			return err
		}
	}
	return nil
}

// excuse keeps a wait of our own making from counting towards OutageTimeout.
func (l *Endpoint) excuse(waitingSince time.Time) {
	if !l.ailing.Load() {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if t := l.trouble; t != nil {
		t.since = t.since.Add(min(time.Since(waitingSince), time.Since(t.since)))
	}
}

func (limits Limits) count(ctx context.Context) error {
	var delay time.Duration
	for _, limit := range limits {
		delay = max(delay, limit.requests.Reserve().Delay())
	}
	if delay == 0 {
		return nil
	}
	return Sleep(ctx, min(delay, impatientHold))
}

func (l *Limit) inTurn(ctx context.Context, t ticket, do func() error) error {
	turn := l.flows[t.direction].lanes[t.lane].turn
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
		return do()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// admit must be called in the ticket's turn.
func (l *Limit) admit(ctx context.Context, t ticket) error {
	lane := &l.flows[t.direction].lanes[t.lane]
	for {
		now := time.Now()
		passed, promised := l.buckets(t.direction, now)
		if passed == nil {
			break
		}
		// What was just let in does not show on the connections yet, hence the second bucket.
		spare := passed.TokensAt(now) >= float64(passed.Burst())/2 && promised.AllowN(now, int(min(t.size, int64(promised.Burst()))))
		if spare || !now.Before(lane.due) {
			lane.due = now.Add(time.Duration(laneCount * float64(t.size+headerBytes) / float64(passed.Limit()) * float64(time.Second)))
			break
		}
		if err := l.hold(ctx, min(lane.due.Sub(now), saving/10)); err != nil {
			return err
		}
	}
	return l.hold(ctx, l.requests.Reserve().Delay())
}

// forget drops the round's measurements, which a limit has made meaningless.
func (t *tuner) forget(now time.Time) {
	t.rushing = false
	t.round = round{id: t.round.id, began: now, refused: t.round.refused}
}
