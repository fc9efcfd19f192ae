package transfer

import "sync"

// partLimiter counts the parts under way against a limit that moves with the endpoint's concurrency.
// Without it parts would be hashed long before their turn, and read twice from disk.
type partLimiter struct {
	mu     sync.Mutex
	left   sync.Cond
	inside int
}

func newPartLimiter() *partLimiter {
	l := &partLimiter{}
	l.left.L = &l.mu
	return l
}

func (l *partLimiter) enter(limit func() int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.inside >= limit() {
		l.left.Wait()
	}
	l.inside++
}

func (l *partLimiter) leave() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.inside--
	l.left.Broadcast()
}
