package rig

import (
	"fmt"
	"sync"
	"sync/atomic"
)

// Hold is a rule that keeps requests waiting, so that a test can act at an exact point of a run.
type Hold struct {
	rule    *Rule
	held    atomic.Int64
	once    sync.Once
	opened  chan struct{}
	proceed bool // set before opened is closed
}

// Hold keeps matching requests from the server, with their bodies unread.
func (m Match) Hold() *Hold {
	return m.hold(func(h *Hold, x *Exchange) *Reply {
		if !h.wait(x) {
			return nil
		}
		return x.Next()
	})
}

// HoldReply lets the server do the work, and keeps its replies from the client.
func (m Match) HoldReply() *Hold {
	return m.hold(func(h *Hold, x *Exchange) *Reply {
		reply := x.Next()
		if !h.wait(x) {
			return nil
		}
		return reply
	})
}

func (m Match) hold(action func(*Hold, *Exchange) *Reply) *Hold {
	h := &Hold{opened: make(chan struct{})}
	h.rule = m.Do(func(x *Exchange) *Reply { return action(h, x) })
	return h
}

// Await waits until n requests are held.
func (h *Hold) Await(n int) {
	t := h.rule.match.proxy.t
	t.Helper()
	Eventually(t, fmt.Sprintf("the rule at %s holds %d requests", h.rule.origin, n), func() bool {
		return h.held.Load() >= int64(n)
	})
}

// Release lets the held requests go on, and holds no more.
func (h *Hold) Release() { h.open(true) }

// Drop cuts the held requests, and holds no more.
func (h *Hold) Drop() { h.open(false) }

func (h *Hold) open(proceed bool) {
	h.once.Do(func() {
		h.rule.Remove()
		h.proceed = proceed
		close(h.opened)
	})
}

func (h *Hold) wait(x *Exchange) bool {
	h.held.Add(1)
	select {
	case <-h.opened:
		return h.proceed
	case <-x.testEnded():
		return false
	}
}
