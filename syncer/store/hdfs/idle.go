package hdfs

import (
	"slices"
	"sync"
	"time"
)

// idlePool keeps connections for their next use, and closes those that have had none for its timeout.
type idlePool[T interface{ close() }] struct {
	timeout time.Duration

	mu     sync.Mutex
	idle   map[string][]*idler[T] // by peer, the longest idle first
	closed bool
}

type idler[T any] struct {
	connection T
	expiry     *time.Timer
}

func (p *idlePool[T]) take(peer string) (connection T, found bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle := p.idle[peer]
	if len(idle) == 0 {
		return connection, false
	}
	newest := idle[len(idle)-1]
	p.idle[peer] = idle[:len(idle)-1]
	newest.expiry.Stop()
	return newest.connection, true
}

func (p *idlePool[T]) put(peer string, connection T) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		connection.close()
		return
	}
	if p.idle == nil {
		p.idle = map[string][]*idler[T]{}
	}
	added := &idler[T]{connection: connection}
	added.expiry = time.AfterFunc(p.timeout, func() { p.expire(peer, added) })
	p.idle[peer] = append(p.idle[peer], added)
}

// expire does nothing about a connection that has been taken meanwhile.
func (p *idlePool[T]) expire(peer string, expired *idler[T]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.Index(p.idle[peer], expired); i >= 0 {
		p.idle[peer] = slices.Delete(p.idle[peer], i, i+1)
		expired.connection.close()
	}
}

// drain closes those that are idle now.
func (p *idlePool[T]) drain() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, idle := range p.idle {
		for _, one := range idle {
			one.expiry.Stop()
			one.connection.close()
		}
	}
	p.idle = nil
}

func (p *idlePool[T]) close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.drain()
}
