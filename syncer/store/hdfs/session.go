package hdfs

import (
	"context"
	"net"
	"sync"
	"sync/atomic"

	library "github.com/colinmarc/hdfs/v2"

	"sync-agent/syncer/pace"
	"sync-agent/syncer/socket"
)

// session is one of the library's clients, which makes one call at a time. It has one user at a time.
//
// The library takes no context and sets no deadline. So a session makes its connections for it, and closes them to stop it.
type session struct {
	client   *library.Client
	executor executor
	endpoint *pace.Endpoint
	// lifetime ends when the session is cut.
	lifetime context.Context
	cut      context.CancelFunc

	mu       sync.Mutex // the library's renewal of leases may connect at any time
	nameNode *sessionConn
	address  string // of the NameNode that was tried last
}

func newSession(endpoint *pace.Endpoint) *session {
	s := &session{endpoint: endpoint}
	s.lifetime, s.cut = context.WithCancel(context.Background())
	return s
}

// connect tries the NameNodes in that order.
func (s *session) connect(cluster *Cluster, nameNodes []string) (err error) {
	options := cluster.security
	options.Addresses = nameNodes
	options.User = cluster.User
	options.NamenodeDialFunc = s.dialNameNode
	options.DatanodeDialFunc = func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := s.dial(network, address)
		if err != nil {
			return nil, err
		}
		return conn, nil
	}
	if options.KerberosClient != nil {
		options.KerberosClient, err = kerberosClient(options.KerberosServicePrincipleName)
		if err != nil {
			return err
		}
	}
	s.client, err = library.NewClient(options)
	if err != nil {
		return explain(err)
	}
	s.executor = executorOf(s.client)
	return nil
}

func (s *session) dialNameNode(_ context.Context, network, address string) (net.Conn, error) {
	conn, err := s.dial(network, address)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.nameNode = conn
	s.address = address
	if err != nil {
		return nil, err
	}
	return conn, nil
}

func (s *session) dial(network, address string) (*sessionConn, error) {
	conn, err := socket.Dial(s.lifetime, s.endpoint, network, address)
	if err != nil {
		return nil, err
	}
	return &sessionConn{Conn: conn, release: context.AfterFunc(s.lifetime, func() { conn.Close() })}, nil
}

// health says where the session was connected last, and whether it can be used again.
func (s *session) health() (address string, usable bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.address, s.lifetime.Err() == nil && s.nameNode != nil && !s.nameNode.spoiled.Load()
}

func (s *session) close() {
	s.cut()
	if s.client != nil {
		s.client.Close()
	}
}

// sessionConn notes a failure, after which the library would go on with the same connection.
type sessionConn struct {
	net.Conn
	release func() bool
	spoiled atomic.Bool
}

func (c *sessionConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if err != nil {
		c.spoiled.Store(true)
	}
	return n, err
}

func (c *sessionConn) Close() error {
	c.spoiled.Store(true)
	c.release()
	return c.Conn.Close()
}
