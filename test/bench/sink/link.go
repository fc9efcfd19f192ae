package sink

import (
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"time"
)

// Link puts a network in front of another server. It passes bytes on unread, so TLS goes through it, and
// it delays the first bytes that the server sends after any from the client.
type Link struct {
	network  Network
	server   string
	listener net.Listener
	filling  atomic.Bool
	sent     atomic.Int64
}

// StartLink listens on loopback, for the server at an address.
func StartLink(network Network, server string) (*Link, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start a link: %w", err)
	}
	l := &Link{network: network, server: server, listener: listener}
	go l.accept()
	return l, nil
}

func (l *Link) Address() string { return l.listener.Addr().String() }

// Close leaves each connection to end with its client or its server.
func (l *Link) Close() { l.listener.Close() }

// SetFilling spares the network those connections that begin while it is on.
func (l *Link) SetFilling(on bool) { l.filling.Store(on) }

// Sent returns how many bytes have come from clients.
func (l *Link) Sent() int64 { return l.sent.Load() }

func (l *Link) accept() {
	for {
		client, err := l.listener.Accept()
		if err != nil {
			return
		}
		go l.serve(client)
	}
}

func (l *Link) serve(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", l.server)
	if err != nil {
		return
	}
	network := l.network
	if l.filling.Load() {
		network = Network{}
	}
	var asked atomic.Bool
	go func() {
		defer server.Close()
		forward(server, client, network, func(n int) {
			l.sent.Add(int64(n))
			asked.Store(true)
		})
	}()
	forward(client, server, network, func(int) {
		if asked.Swap(false) {
			time.Sleep(network.Delay)
		}
	})
}

// forward copies one direction until either side ends it. It calls arrived before it passes bytes on.
func forward(to net.Conn, from io.Reader, network Network, arrived func(n int)) {
	if network.BytesPerSecond > 0 {
		to = &pacedConn{Conn: to, rate: network.BytesPerSecond}
	}
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		arrived(n)
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}
