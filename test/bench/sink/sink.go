// Package sink is an S3 endpoint that keeps metadata and discards bodies, so that a benchmark against it
// measures the client. Only the bodies of the agent's catalog are kept, since the agent reads them back.
//
// It shares the client's cores, so it does as little as it can. It speaks HTTP/1.1 itself, without a header
// map or a second goroutine for each request. It checks no signatures, and its one pass over a body is a
// CRC64NVME. An ETag is the Content-MD5 that the client stated, or else made from the CRC;
// but see SetFilling. Every bucket name stands for the same bucket.
package sink

import (
	"crypto/tls"
	"fmt"
	"net"
	"sync"
	"sync/atomic"

	"github.com/tidwall/btree"
	"golang.org/x/time/rate"
)

// Sink is a running endpoint.
type Sink struct {
	network  Network
	listener net.Listener
	tls      *tls.Config
	requests atomic.Int64
	received atomic.Int64
	inFlight atomic.Int64
	total    *rate.Limiter

	filling    atomic.Bool
	withoutMD5 atomic.Int64
	roundTrips atomic.Int64

	mu         sync.Mutex
	conns      map[net.Conn]chan struct{} // the channel is closed when the connection has been served
	objects    btree.Map[string, *Object]
	files      int
	versions   map[string][]*Object // nil unless they are kept; oldest first
	uploads    map[string]*upload
	lastID     int
	bodies     bodies
	ackedParts map[Content]bool
	repeated   int64
	quota      *quota
}

// Start listens on loopback, with TLS if config is not nil.
func Start(network Network, config *tls.Config) (*Sink, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the sink: %w", err)
	}
	s := &Sink{
		network: network, listener: listener, tls: config,
		conns: map[net.Conn]chan struct{}{}, uploads: map[string]*upload{}, ackedParts: map[Content]bool{},
	}
	s.total = rate.NewLimiter(rate.Limit(network.TotalPerSecond), 2*sharedRead)
	go s.accept()
	return s, nil
}

func (s *Sink) Address() string { return s.listener.Addr().String() }

func (s *Sink) Close() {
	s.listener.Close()
	s.Reset()
}

// SetFilling is for the untimed upload of what a benchmark will read. Connections that begin while it is on are
// spared the network, and their bodies get true MD5s for ETags.
func (s *Sink) SetFilling(on bool) { s.filling.Store(on) }

// Traffic is what a sink has been sent.
type Traffic struct {
	Requests int64
	Bytes    int64 // of objects and parts that arrived whole
	Repeated int64 // bytes of parts whose content had been acknowledged before

	WithoutMD5 int64 // bytes of objects and parts that had no Content-MD5
	RoundTrips int64 // the longest chain of requests in which each came after the answer to the one before
}

func (s *Sink) Traffic() Traffic {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Traffic{
		Requests: s.requests.Load(), Bytes: s.received.Load(), Repeated: s.repeated,
		WithoutMD5: s.withoutMD5.Load(), RoundTrips: s.roundTrips.Load(),
	}
}

// quota stops a multipart upload at a known point, however many parts a client has in flight.
type quota struct {
	left    int64
	reached chan struct{}
}

// StallAfter acknowledges parts until they add up to size. The channel is then closed, and no further
// part is stored or answered until Reset.
func (s *Sink) StallAfter(size int64) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.quota = &quota{left: size, reached: make(chan struct{})}
	return s.quota.reached
}

// Reset closes all connections, waits until their requests have had their effects, and ends a stall.
func (s *Sink) Reset() {
	s.mu.Lock()
	var served []chan struct{}
	for conn, done := range s.conns {
		conn.Close()
		served = append(served, done)
	}
	s.mu.Unlock()
	for _, done := range served {
		<-done
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.quota = nil
}

func (s *Sink) accept() {
	for {
		conn, err := s.listener.Accept()
		if err != nil {
			return
		}
		done := make(chan struct{})
		s.mu.Lock()
		s.conns[conn] = done
		s.mu.Unlock()
		go func() {
			defer close(done)
			s.serve(conn)
			conn.Close()
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.conns, conn)
		}()
	}
}
