package pace

import (
	"container/list"
	"context"
	"sync"
	"time"

	"sync-agent/state/entry"
)

const (
	// MaxSlots is the widest that a window grows by itself.
	MaxSlots = 512
	// A request takes one slot, and one more for each 2 MiB, so that a slow link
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

type slot struct {
	weight  int
	size    int64
	urgent  bool
	held    bool // by a limit, so its time says nothing about the endpoint
	round   int
	began   time.Time
	granted chan struct{}
}

func newSlotPool(fixed, most int) *slotPool { return &slotPool{tuner: newTuner(fixed, most)} }

// Capacity is how many requests of this size may be in flight just now.
func (w *slotPool) Capacity(size int64) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tuner.makeRoom(w.weight(size))
	return max(w.tuner.limit/w.weight(size), 1)
}

func (w *slotPool) weight(size int64) int {
	if w.tuner.fixed {
		return 1
	}
	return int(min(1+size/bytesPerSlot, maxWeight))
}

// Slow reports whether the link was last measured at under a few megabytes a second.
func (w *slotPool) Slow() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.tuner.rate > 0 && w.tuner.rate < 4<<20
}

func (w *slotPool) acquire(ctx context.Context, size int64) (*slot, error) {
	s := &slot{weight: w.weight(size), size: size, urgent: IsUrgent(ctx) && size < bytesPerSlot}
	w.mu.Lock()
	w.tuner.makeRoom(s.weight)
	if (s.urgent || w.waiting.Len() == 0) && w.take(s) {
		w.mu.Unlock()
		return s, nil
	}
	s.granted = make(chan struct{})
	enqueue := w.waiting.PushBack
	if s.urgent {
		enqueue = w.waiting.PushFront
	}
	place := enqueue(s)
	w.tuner.round.crowded = true
	w.mu.Unlock()

	select {
	case <-s.granted:
		return s, nil
	case <-ctx.Done():
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	select {
	case <-s.granted:
		w.used -= s.weight
	default:
		w.waiting.Remove(place)
	}
	w.admit()
	return nil, context.Cause(ctx)
}

func (w *slotPool) take(s *slot) bool {
	limit := w.tuner.limit
	if s.urgent && !w.tuner.fixed {
		limit += urgentSlots
	}
	if w.used > 0 && w.used+s.weight > limit {
		return false
	}
	w.used += s.weight
	s.round = w.tuner.round.id
	return true
}

func (w *slotPool) release(s *slot, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.used -= s.weight
	if w.waiting.Len() > 0 {
		w.tuner.round.crowded = true
	}
	switch {
	case s.round != w.tuner.round.id || w.tuner.fixed:
		// It began under another limit, and says nothing about this one.
	case err == nil && s.held:
		w.tuner.forget(time.Now())
	case err == nil:
		w.tuner.succeeded(s, time.Now())
	case entry.ClassOf(err) == entry.Throttled, IsStall(err):
		w.tuner.pushedBack(s, time.Now())
	}
	w.admit()
}

func (w *slotPool) admit() {
	for first := w.waiting.Front(); first != nil; first = w.waiting.Front() {
		s := first.Value.(*slot)
		if !w.take(s) {
			return
		}
		w.waiting.Remove(first)
		close(s.granted)
	}
}
