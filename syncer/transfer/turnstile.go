package transfer

import "sync"

// turnstile counts the parts under way against a limit that moves with the link.
// Without it parts would be hashed long before their turn, and read twice from disk.
type turnstile struct {
	mu     sync.Mutex
	left   sync.Cond
	inside int
}

func newTurnstile() *turnstile {
	t := &turnstile{}
	t.left.L = &t.mu
	return t
}

func (t *turnstile) enter(limit func() int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.inside >= limit() {
		t.left.Wait()
	}
	t.inside++
}

func (t *turnstile) leave() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.inside--
	t.left.Broadcast()
}
