package pace

import (
	"container/list"
	"context"
	"sync"
	"time"

	"sync-agent/state/entry"
)

const (
	// MaxSlots is the most that the tuner allows.
	MaxSlots = 512
	// A request takes one slot, and one more for each 2 MiB, so that a slow network
	// keeps few parts in flight and a fast one reaches a hundred.
	bytesPerSlot = 2 << 20
	maxWeight    = 8
	// Urgent requests may exceed the limit by this much rather than wait.
	urgentSlots = 16
)

// slotPool limits the requests in flight.
type slotPool struct {
	mu      sync.Mutex
	tuner   tuner
	used    int
	waiting list.List // of *slot
}

// slot is one request's share of the pool.
type slot struct {
	weight  int
	size    int64
	urgent  bool
	limited bool // a user's limit has delayed it, so its time says nothing about the endpoint
	round   int
	began   time.Time
	granted chan struct{}
}

func newSlotPool(fixed, ceiling int) *slotPool { return &slotPool{tuner: newTuner(fixed, ceiling)} }

// capacity is how many requests of this size may be in flight just now.
func (p *slotPool) capacity(size int64) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tuner.makeRoom(p.weight(size))
	return max(p.tuner.limit/p.weight(size), 1)
}

func (p *slotPool) weight(size int64) int {
	if p.tuner.fixed {
		return 1
	}
	return int(min(1+size/bytesPerSlot, maxWeight))
}

// measuredRate is in bytes a second, and zero until a round has been measured.
func (p *slotPool) measuredRate() float64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.tuner.rate
}

func (p *slotPool) acquire(ctx context.Context, size int64) (*slot, error) {
	s := &slot{weight: p.weight(size), size: size, urgent: IsUrgent(ctx) && size < bytesPerSlot}
	p.mu.Lock()
	p.tuner.makeRoom(s.weight)
	isNext := s.urgent || p.waiting.Len() == 0
	if isNext && p.take(s) {
		p.mu.Unlock()
		return s, nil
	}
	s.granted = make(chan struct{})
	enqueue := p.waiting.PushBack
	if s.urgent {
		enqueue = p.waiting.PushFront
	}
	place := enqueue(s)
	p.tuner.round.saturated = true
	p.mu.Unlock()

	select {
	case <-s.granted:
		return s, nil
	case <-ctx.Done():
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	select {
	case <-s.granted:
		p.used -= s.weight
	default:
		p.waiting.Remove(place)
	}
	p.grantWaiting()
	return nil, context.Cause(ctx)
}

// take reports whether there was room. A request heavier than the limit goes alone.
func (p *slotPool) take(s *slot) bool {
	limit := p.tuner.limit
	if s.urgent && !p.tuner.fixed {
		limit += urgentSlots
	}
	if p.used > 0 && p.used+s.weight > limit {
		return false
	}
	p.used += s.weight
	s.round = p.tuner.round.id
	return true
}

func (p *slotPool) release(s *slot, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.used -= s.weight
	if p.waiting.Len() > 0 {
		p.tuner.round.saturated = true
	}
	switch {
	case s.round != p.tuner.round.id || p.tuner.fixed:
		// It began under another limit, and says nothing about this one.
	case err == nil && s.limited:
		p.tuner.restartRound(time.Now())
	case err == nil:
		p.tuner.succeeded(s, time.Now())
	case entry.ClassOf(err) == entry.Throttled, IsStall(err):
		p.tuner.pushedBack(s, time.Now())
	}
	p.grantWaiting()
}

func (p *slotPool) grantWaiting() {
	for first := p.waiting.Front(); first != nil; first = p.waiting.Front() {
		s := first.Value.(*slot)
		if !p.take(s) {
			return
		}
		p.waiting.Remove(first)
		close(s.granted)
	}
}
