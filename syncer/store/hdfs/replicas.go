package hdfs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/socket"
)

const fsckCure = "see hdfs fsck PATH -files -blocks -locations"

// readBlock tries each replica once. If one cannot be reached, that is an outage. If all are bad, the file is at fault.
func (c *client) readBlock(ctx context.Context, b *block, p []byte, offset int64) error {
	var unreachable, bad error
	for _, address := range c.suspects.last(b.replicas) {
		err := c.readReplica(ctx, address, b, p, offset)
		_, atNameNode := errors.AsType[*entry.Failure](err)
		switch {
		case err == nil, atNameNode, ctx.Err() != nil:
			return err
		case errors.Is(err, errBadChecksum), errors.Is(err, errNoReplica):
			bad = fmt.Errorf("the block at byte %d, on %s: %w", b.offset, address, err)
		default:
			c.suspects.add(address)
			unreachable = err
		}
	}
	switch {
	case unreachable != nil:
		return dataNodeOutage(unreachable)
	case bad != nil:
		// The damage may have happened on the way, or the block may have moved since it was located.
		return &entry.Failure{Class: entry.Transient, Err: bad, Cure: fsckCure}
	}
	return c.explainMissing(ctx, b)
}

// explainMissing tells a block that is lost from a cluster whose DataNodes have all gone.
func (c *client) explainMissing(ctx context.Context, b *block) error {
	return c.try(ctx, func(s *session) error {
		anyLive, err := s.hasLiveDataNodes()
		switch {
		case err != nil:
			return err
		case !anyLive:
			return dataNodeOutage(errors.New("the NameNode knows of none that is alive"))
		}
		missing := fmt.Errorf("no live DataNode has the block at byte %d", b.offset)
		return &entry.Failure{Class: entry.Transient, Err: missing, Cure: "start any DataNodes that are down, or " + fsckCure}
	})
}

func (c *client) readReplica(ctx context.Context, address string, b *block, p []byte, offset int64) error {
	read := func(conn *dataNodeConn) error {
		stop := context.AfterFunc(ctx, conn.close)
		err := conn.read(b, p, offset)
		if stop() && err == nil {
			c.dataNodes.put(address, conn)
		} else {
			conn.close()
		}
		return err
	}
	if conn, found := c.dataNodes.take(address); found {
		// The DataNode may have hung up meanwhile, so a failure counts only on a new connection.
		if err := read(conn); err == nil || pace.IsStall(err) {
			return err
		}
	}
	conn, err := c.dialDataNode(ctx, address, b)
	if err != nil {
		return err
	}
	return read(newDataNodeConn(conn))
}

func (c *client) dialDataNode(ctx context.Context, address string, b *block) (net.Conn, error) {
	var raw net.Conn
	stop := func() bool { return true }
	dial := func(ctx context.Context, network, address string) (_ net.Conn, err error) {
		raw, err = socket.Dial(ctx, c.Pace, network, address)
		if err == nil {
			stop = context.AfterFunc(ctx, func() { raw.Close() }) // a handshake may follow
		}
		return raw, err
	}
	err := c.try(ctx, func(s *session) (err error) {
		dial, err = securedDial(s.client, dial, b.token)
		return explain(err)
	})
	if err != nil {
		return nil, err
	}
	conn, err := dial(ctx, "tcp", address)
	stop()
	if err != nil && raw != nil {
		raw.Close()
		c.sessions.drain() // each keeps its key for the handshake, which expires
	}
	return conn, err
}

// suspicionTime is how long the NameNode takes, by default, to find a DataNode dead.
const suspicionTime = 11 * time.Minute

// suspects are the DataNodes that could not be reached. Each read would otherwise wait for them anew.
type suspects struct {
	mu    sync.Mutex
	since map[string]time.Time
}

func (s *suspects) add(address string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.since == nil {
		s.since = map[string]time.Time{}
	}
	s.since[address] = time.Now()
}

// last moves the suspects among the addresses to their end, and the latest to the very end.
func (s *suspects) last(addresses []string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.since, func(_ string, since time.Time) bool { return time.Since(since) > suspicionTime })
	return slices.SortedStableFunc(slices.Values(addresses), func(a, b string) int { return s.since[a].Compare(s.since[b]) })
}
