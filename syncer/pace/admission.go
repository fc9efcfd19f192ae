package pace

import (
	"context"
	"time"
)

// Metering alone would share a low rate among all the requests in flight. Each would
// take minutes, fall silent for longer than servers allow, run on long after closing
// time, and keep a fresh change waiting. So a request is let in only when there is
// bandwidth to spare, or when its lane would otherwise get less than its share.

// There is a lane for small and for large requests, of the backlog and of fresh changes.
const (
	smallLane = iota
	largeLane
	urgentSmallLane
	urgentLargeLane
	laneCount
)

const (
	smallRequest = 64 << 10
	headerBytes  = 1 << 10
	// An Impatient request is counted in full, but waits for no longer than this.
	maxImpatientDelay = 2 * time.Second
)

// lane lets its requests in one at a time, in order.
type lane struct {
	turn chan struct{}
	due  time.Time // when the next goes in, whatever the other lanes do
}

func laneFor(size int64, urgent bool) int {
	large := size > smallRequest
	switch {
	case urgent && large:
		return urgentLargeLane
	case urgent:
		return urgentSmallLane
	case large:
		return largeLane
	}
	return smallLane
}

// ticket is a request that waits to be let in.
type ticket struct {
	direction Direction
	size      int64
	lane      int
}

// awaitAdmission returns when the gates are open and the limits allow a request of this size.
func (e *Endpoint) awaitAdmission(ctx context.Context, size int64) error {
	if isImpatient(ctx) {
		return e.Limits.admitImpatient(ctx)
	}
	defer e.discountWait(time.Now())
	if len(e.Limits) == 0 {
		return e.awaitGates(ctx)
	}
	t := ticket{direction: e.Flow, size: size, lane: laneFor(size, IsUrgent(ctx))}
	if isReceiving(ctx) {
		t.direction = Received
	}
	own, shared := e.Limits[0], e.Limits[1:]
	// The job's turn is kept throughout, so requests never pile up behind the agent's
	// limit or a gate, to go in a burst later. The agent's turn is never kept at a gate.
	return own.inTurn(ctx, t, func() error {
		if err := e.awaitGates(ctx); err != nil {
			return err
		}
		if err := own.admit(ctx, t); err != nil {
			return err
		}
		for _, limit := range shared {
			if err := limit.inTurn(ctx, t, func() error { return limit.admit(ctx, t) }); err != nil {
				return err
			}
		}
		return e.awaitGates(ctx)
	})
}

func (e *Endpoint) awaitGates(ctx context.Context) error {
	if isRelayed(ctx) {
		return nil
	}
	for _, gate := range e.Gates {
		if err := gate.Wait(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (limits Limits) admitImpatient(ctx context.Context) error {
	var delay time.Duration
	for _, limit := range limits {
		delay = max(delay, limit.requests.Reserve().Delay())
	}
	if delay == 0 {
		return nil
	}
	return Sleep(ctx, min(delay, maxImpatientDelay))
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
	if err := l.awaitBandwidth(ctx, t); err != nil {
		return err
	}
	return l.delay(ctx, l.requests.Reserve().Delay())
}

func (l *Limit) awaitBandwidth(ctx context.Context, t ticket) error {
	lane := &l.flows[t.direction].lanes[t.lane]
	for {
		now := time.Now()
		rates := l.ratesAt(t.direction, now)
		if rates == nil {
			return nil
		}
		if rates.reserveSpare(now, t.size) || !now.Before(lane.due) {
			laneShare := rates.perSecond / laneCount
			seconds := float64(t.size+headerBytes) / laneShare
			lane.due = now.Add(time.Duration(seconds * float64(time.Second)))
			return nil
		}
		if err := l.delay(ctx, min(lane.due.Sub(now), burstTime/10)); err != nil {
			return err
		}
	}
}
