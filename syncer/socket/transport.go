// Package socket makes an endpoint's connections: metered, cut when they stall, and cheap to send files on.
package socket

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"sync-agent/syncer/pace"
)

// DialFunc opens a connection, as net.Dialer.DialContext does.
type DialFunc func(ctx context.Context, network, address string) (net.Conn, error)

// Dialer is the dialer that a Transport should start from.
func Dialer() *net.Dialer { return &net.Dialer{Timeout: 8 * time.Second, KeepAlive: 30 * time.Second} }

// Transport makes connections that obey the endpoint's meters and are cut when they
// stall. It speaks HTTP/1.1 only: parallel connections beat one multiplexed one.
func Transport(endpoint *pace.Endpoint, dial DialFunc, tlsConfig *tls.Config) *http.Transport {
	connect := func(ctx context.Context, network, address string) (net.Conn, error) {
		raw, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		c := &conn{Conn: raw, endpoint: endpoint}
		c.open, c.close = context.WithCancel(context.Background())
		return c, nil
	}
	return &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		TLSClientConfig:        tlsConfig,
		TLSHandshakeTimeout:    handshakeTimeout,
		MaxIdleConnsPerHost:    endpoint.MaxInFlight(),
		IdleConnTimeout:        15 * time.Second, // under the 20 s after which S3 hangs up
		ExpectContinueTimeout:  time.Second,
		MaxResponseHeaderBytes: 1 << 20,
		WriteBufferSize:        8 << 10, // a small file and its headers leave in one write
		DisableCompression:     true,    // stored bytes are never recoded
		DialContext:            connect,
		DialTLSContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			raw, err := connect(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return dialTLS(ctx, raw, address, tlsConfig)
		},
	}
}

// conn moves its deadline on with every read and write, so that a request is cut
// for lack of progress and never for its length.
type conn struct {
	net.Conn
	endpoint *pace.Endpoint
	open     context.Context
	close    context.CancelFunc
	// sendingSince is when the present request's first bytes left, in Unix nanoseconds.
	sendingSince atomic.Int64
	began        atomic.Int64 // the same, but kept while the reply comes

	mu       sync.Mutex
	metering int // reads and writes that wait in a meter; both share the deadline
}

func (c *conn) Read(p []byte) (int, error) {
	if len(c.endpoint.Meters) > 0 {
		p = p[:min(len(p), pace.MeteredChunk)]
	}
	if c.sendingSince.Load() == 0 {
		c.extend(0)
	}
	n, err := c.Conn.Read(p)
	c.sendingSince.Store(0)
	if n > 0 && err == nil {
		c.moved(time.Now().UnixNano())
		err = c.meter(pace.Received, n)
	}
	return n, err
}

func (c *conn) Write(p []byte) (written int, err error) {
	chunk := 2 * pace.BufferSize
	if len(c.endpoint.Meters) > 0 {
		chunk = pace.MeteredChunk
	}
	for len(p) > written && err == nil {
		n := min(len(p)-written, chunk)
		if err = c.meter(pace.Sent, n); err != nil {
			break
		}
		c.sending()
		n, err = c.Conn.Write(p[written : written+n])
		written += n
	}
	return written, err
}

// sending moves the deadline on before a write. What the kernel has buffered still has to
// drain before a reply can come, which on a slow link takes about as long as the sending so far.
func (c *conn) sending() {
	now := time.Now().UnixNano()
	if c.sendingSince.CompareAndSwap(0, now) {
		c.began.Store(now)
	}
	c.moved(now)
	c.extend(time.Duration(now - max(c.sendingSince.Load(), now-int64(4*c.endpoint.StallTimeout))))
}

func (c *conn) moved(now int64) {
	if now-c.began.Load() > int64(c.endpoint.StallTimeout) {
		c.endpoint.NoteCrawling(time.Unix(0, now))
	}
}

func (c *conn) extend(grace time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.endpoint.StallTimeout > 0 && c.metering == 0 {
		_ = c.SetDeadline(time.Now().Add(c.endpoint.StallTimeout + grace)) // a closed connection fails by itself
	}
}

func (c *conn) meter(direction pace.Direction, n int) error {
	if len(c.endpoint.Meters) > 0 {
		defer c.suspend()()
	}
	for _, meter := range c.endpoint.Meters {
		if err := meter.Take(c.open, direction, n); err != nil {
			return net.ErrClosed
		}
	}
	return nil
}

// suspend lifts the deadline, since waiting for our own limit is no stall.
func (c *conn) suspend() (resume func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.metering++
	_ = c.SetDeadline(time.Time{}) // a closed connection fails by itself
	return func() {
		c.mu.Lock()
		c.metering--
		c.mu.Unlock()
		c.extend(0)
	}
}

// RequestBody keeps a section of a file recognisable to the connection, which io.NopCloser would not.
func RequestBody(body io.Reader) io.ReadCloser {
	if section, ok := body.(*io.SectionReader); ok {
		return sectionBody{section}
	}
	return io.NopCloser(body)
}

type sectionBody struct{ *io.SectionReader }

func (sectionBody) Close() error { return nil }

// ReadFrom sends a body in larger writes than io.Copy's own.
func (c *conn) ReadFrom(body io.Reader) (int64, error) {
	sent, err := c.sendFile(body)
	if err != nil {
		return sent, err
	}
	copied, err := copyLarge(struct{ io.Writer }{c}, body)
	return sent + copied, err
}

func copyLarge(to io.Writer, from io.Reader) (int64, error) {
	buffer := pace.BorrowBuffer()
	defer pace.ReturnBuffer(buffer)
	return io.CopyBuffer(to, from, buffer[:])
}

// goodbyeTimeout is ample for a write that only has to reach the kernel.
const goodbyeTimeout = 100 * time.Millisecond

// SetWriteDeadline is called only by crypto/tls as it closes, to bound its goodbye. Write
// would move that deadline on, and then wait for a server that has stalled, or in a meter.
func (c *conn) SetWriteDeadline(time.Time) error {
	time.AfterFunc(goodbyeTimeout, func() { c.Close() })
	return nil
}

func (c *conn) Close() error {
	c.close()
	return c.Conn.Close()
}
