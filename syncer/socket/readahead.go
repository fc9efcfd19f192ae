package socket

import (
	"net"

	"sync-agent/syncer/pace"
)

// wholeRecord is the most that a TLS record holds.
const wholeRecord = 16 << 10

// readAhead lies under a TLS connection, which by itself makes a system call for each record of a download.
// It has a buffer only while bytes arrive faster than they are taken, so an idle connection seldom holds one.
type readAhead struct {
	net.Conn
	isBehind bool // the last read filled its buffer, so the kernel is likely to have more
	buffer   *[pace.BufferSize]byte
	unread   []byte
}

func (r *readAhead) Read(p []byte) (int, error) {
	if r.buffer == nil && !r.isBehind {
		n, err := r.Conn.Read(p)
		r.isBehind = n >= wholeRecord && n == len(p)
		return n, err
	}
	var err error
	if r.buffer == nil {
		err = r.fill()
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	if len(r.unread) > 0 {
		return n, nil // an error comes again with the next read
	}
	pace.ReturnBuffer(r.buffer)
	r.buffer = nil
	return n, err
}

func (r *readAhead) fill() error {
	r.buffer = pace.BorrowBuffer()
	n, err := r.Conn.Read(r.buffer[:])
	r.unread = r.buffer[:n]
	r.isBehind = n == len(r.buffer)
	return err
}
