package socket

import (
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"sync-agent/syncer/pace"
)

// conn moves its deadline on with every read and write, so that a request is cut
// for lack of progress and never for its length.
type conn struct {
	net.Conn
	endpoint *pace.Endpoint
	// lifetime ends when the connection is closed, and with it any wait in a meter.
	lifetime context.Context
	cancel   context.CancelFunc

	// When the present request's first bytes left, in Unix nanoseconds. sendingSince is zero once the reply has begun.
	requestBegan, sendingSince atomic.Int64

	mu       sync.Mutex
	metering int // reads and writes that wait in a meter; both share the deadline
}

func newConn(raw net.Conn, endpoint *pace.Endpoint) *conn {
	lifetime, cancel := context.WithCancel(context.Background())
	return &conn{Conn: raw, endpoint: endpoint, lifetime: lifetime, cancel: cancel}
}

func (c *conn) isMetered() bool { return len(c.endpoint.Meters) > 0 }

func (c *conn) Read(p []byte) (int, error) {
	if c.isMetered() {
		p = p[:min(len(p), pace.MeteredChunk)]
	}
	if c.sendingSince.Load() == 0 {
		c.extendDeadline(0)
	}
	n, err := c.Conn.Read(p)
	c.sendingSince.Store(0)
	if n == 0 || err != nil {
		return n, err
	}
	now := time.Now()
	c.endpoint.NoteAlive(now)
	c.noteProgress(now)
	return n, c.meter(pace.Received, n)
}

func (c *conn) Write(p []byte) (written int, err error) {
	chunkSize := 2 * pace.BufferSize
	if c.isMetered() {
		chunkSize = pace.MeteredChunk
	}
	for written < len(p) {
		chunk := p[written:min(written+chunkSize, len(p))]
		if err := c.meter(pace.Sent, len(chunk)); err != nil {
			return written, err
		}
		c.beforeSending()
		n, err := c.Conn.Write(chunk)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// bufferingTime is ample to fill the kernel's buffers, which take bytes for a frozen server too.
const bufferingTime = time.Second

// beforeSending moves the deadline on. What the kernel has buffered still has to drain before
// a reply can come, which on a slow network takes about as long as the sending so far.
func (c *conn) beforeSending() {
	now := time.Now()
	if c.sendingSince.CompareAndSwap(0, now.UnixNano()) {
		c.requestBegan.Store(now.UnixNano())
	}
	c.noteProgress(now)
	sendingFor := time.Duration(now.UnixNano() - c.sendingSince.Load())
	if sendingFor > bufferingTime {
		c.endpoint.NoteAlive(now)
	}
	c.extendDeadline(min(sendingFor, 4*c.endpoint.StallTimeout))
}

func (c *conn) noteProgress(now time.Time) {
	requestAge := time.Duration(now.UnixNano() - c.requestBegan.Load())
	if requestAge > c.endpoint.StallTimeout {
		c.endpoint.NoteCrawling(now)
	}
}

func (c *conn) extendDeadline(grace time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.endpoint.StallTimeout > 0 && c.metering == 0 {
		_ = c.SetDeadline(time.Now().Add(c.endpoint.StallTimeout + grace)) // a closed connection fails by itself
	}
}

// meter lifts the deadline while it waits, since waiting for our own limit is no stall.
func (c *conn) meter(direction pace.Direction, n int) error {
	if !c.isMetered() {
		return nil
	}
	c.suspendDeadline()
	defer c.resumeDeadline()
	for _, meter := range c.endpoint.Meters {
		if err := meter.Take(c.lifetime, direction, n); err != nil {
			return net.ErrClosed
		}
	}
	return nil
}

func (c *conn) suspendDeadline() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.metering++
	_ = c.SetDeadline(time.Time{}) // a closed connection fails by itself
}

func (c *conn) resumeDeadline() {
	c.mu.Lock()
	c.metering--
	c.mu.Unlock()
	c.extendDeadline(0)
}

// closeNotifyTimeout is ample for a write that only has to reach the kernel.
const closeNotifyTimeout = 100 * time.Millisecond

// SetWriteDeadline is called only by crypto/tls as it closes, to bound the write of its last alert.
// Write would move that deadline on, and then wait for a server that has stalled, or in a meter.
func (c *conn) SetWriteDeadline(time.Time) error {
	time.AfterFunc(closeNotifyTimeout, func() { c.Close() })
	return nil
}

func (c *conn) Close() error {
	c.cancel()
	return c.Conn.Close()
}

// ReadFrom sends a body by the kernel if it can, or else in larger writes than io.Copy's own.
func (c *conn) ReadFrom(body io.Reader) (int64, error) {
	sent, err := c.sendFile(body)
	if err != nil {
		return sent, err
	}
	copied, err := copyLarge(c, body)
	return sent + copied, err
}
