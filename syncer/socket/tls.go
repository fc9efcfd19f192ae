package socket

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"sync-agent/syncer/pace"
)

const handshakeTimeout = 30 * time.Second

// dialTLS does what the transport would, but gives a connection that sends bodies in large writes.
func dialTLS(ctx context.Context, raw net.Conn, address string, config *tls.Config) (net.Conn, error) {
	config = config.Clone()
	if config == nil {
		config = &tls.Config{}
	}
	config.ServerName, _, _ = net.SplitHostPort(address) // it has just been dialled
	records := &recordBuffer{Conn: &readAhead{Conn: raw}}
	secure := tls.Client(records, config)
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	if err := secure.HandshakeContext(ctx); err != nil {
		raw.Close()
		return nil, err
	}
	return secureConn{secure, records}, nil
}

type secureConn struct {
	*tls.Conn
	records *recordBuffer
}

// ReadFrom sends a buffer's worth of records together. By itself, crypto/tls makes a
// system call for each 16 KiB, which adds over a tenth to the CPU time of a large upload.
func (c secureConn) ReadFrom(body io.Reader) (int64, error) {
	return copyLarge(burstWriter(c), body)
}

// Close sends no last alert while a burst is under way, behind which it would wait.
func (c secureConn) Close() error {
	if c.records.bursting.Load() {
		return c.records.Close()
	}
	return c.Conn.Close()
}

// burstWriter turns each Write into one write to the socket.
type burstWriter secureConn

func (w burstWriter) Write(p []byte) (int, error) {
	w.records.hold()
	n, err := w.Conn.Write(p)
	if flushErr := w.records.flush(); flushErr != nil {
		return 0, flushErr
	}
	return n, err
}

// recordBuffer lies under a TLS connection, and gathers what that writes between hold and flush.
type recordBuffer struct {
	net.Conn
	mu       sync.Mutex // a read may write too, to answer a change of keys
	held     *bytes.Buffer
	bursting atomic.Bool // held is set; known without the lock
}

var heldRecords = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (b *recordBuffer) hold() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.held = heldRecords.Get().(*bytes.Buffer)
	b.bursting.Store(true)
	b.held.Grow(pace.BufferSize + pace.BufferSize/64)
}

func (b *recordBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.held != nil {
		return b.held.Write(p)
	}
	return b.Conn.Write(p)
}

func (b *recordBuffer) flush() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	_, err := b.Conn.Write(b.held.Bytes())
	b.held.Reset()
	heldRecords.Put(b.held)
	b.held = nil
	b.bursting.Store(false)
	return err
}
