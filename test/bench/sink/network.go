package sink

import (
	"net"
	"time"

	"golang.org/x/time/rate"
)

// Network is what a sink or a link imitates. The zero value adds nothing.
type Network struct {
	Delay          time.Duration // added to each request
	BytesPerSecond int           // of each connection, in each direction
	TotalPerSecond int           // bytes that all connections together may bring; only for a sink
	MaxInFlight    int           // requests under way; more are answered 503 SlowDown; only for a sink
}

// sharedConn reads within a rate that all connections share.
type sharedConn struct {
	net.Conn
	total *rate.Limiter
}

const sharedRead = 8 << 10

func (c sharedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p[:min(len(p), sharedRead)])
	time.Sleep(c.total.ReserveN(time.Now(), n).Delay())
	return n, err
}

// pacedConn holds a connection to a rate. One clock serves both directions, as HTTP/1.1 takes turns.
type pacedConn struct {
	net.Conn
	rate int
	due  time.Time // when the bytes so far will have passed
}

// catchUp is how much oversleeping, on busy cores, a connection may make up for.
const catchUp = 20 * time.Millisecond

// restart keeps an idle connection from saving up for a burst. It does nothing if c is nil.
func (c *pacedConn) restart() {
	if now := time.Now(); c != nil && c.due.Before(now) {
		c.due = now
	}
}

func (c *pacedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.pace(n)
	return n, err
}

func (c *pacedConn) Write(p []byte) (int, error) {
	c.pace(len(p))
	return c.Conn.Write(p)
}

func (c *pacedConn) pace(n int) {
	now := time.Now()
	if earliest := now.Add(-catchUp); c.due.Before(earliest) {
		c.due = earliest
	}
	c.due = c.due.Add(time.Duration(n) * time.Second / time.Duration(c.rate))
	if ahead := c.due.Sub(now); ahead > 2*time.Millisecond { // A shorter sleep costs more than it is worth.
		time.Sleep(ahead)
	}
}
