package hdfs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
)

const (
	// An idle session costs the NameNode a call each second, in which the library renews its leases.
	sessionIdleTime = 10 * time.Second
	// A DataNode hangs up after 4 s, by the default of dfs.datanode.socket.reuse.keepalive.
	dataNodeIdleTime = 3 * time.Second
	checkTimeout     = 10 * time.Second
)

// Options are what a Source and a FileSystem both need.
type Options struct {
	Location Location
	Pace     *pace.Endpoint
	// Span is what is listed, by the keys that Naming gives.
	Span   entry.Span
	Naming entry.Naming
}

// client has the connections of one end of a job. It makes none before the first request.
type client struct {
	Options
	sessions  idlePool[*session]
	dataNodes idlePool[*dataNodeConn]
	suspects  suspects
	// first is the index of the NameNode that a new session tries first.
	first atomic.Int64
}

func newClient(opts Options) *client {
	c := &client{Options: opts}
	c.sessions.timeout = sessionIdleTime
	c.dataNodes.timeout = dataNodeIdleTime
	opts.Pace.SetProbe(c.probe)
	opts.Pace.WatchForSilence()
	return c
}

func (c *client) close() {
	c.sessions.close()
	c.dataNodes.close()
}

// try lends a session, without pacing or retries.
func (c *client) try(ctx context.Context, use func(*session) error) (err error) {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	s, connected := c.sessions.take("")
	if !connected {
		s = newSession(c.Pace)
	}
	stop := context.AfterFunc(ctx, s.cut)
	if !connected {
		nameNodes := c.Location.Cluster.NameNodes
		first := c.first.Load()
		err = s.connect(c.Location.Cluster, slices.Concat(nameNodes[first:], nameNodes[:first]))
	}
	if err == nil {
		err = use(s)
	}
	switch {
	case stop():
		c.giveBack(s)
		return err
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		s.cut()
		c.giveBack(s)
	default:
		s.close() // which says nothing about its NameNode
	}
	return context.Cause(ctx)
}

// giveBack has new sessions begin with the NameNode that has answered, or else with the next. The
// library moves on from one that refuses or stands by, but not from one that has frozen.
func (c *client) giveBack(s *session) {
	nameNodes := c.Location.Cluster.NameNodes
	address, usable := s.health()
	index := slices.Index(nameNodes, address)
	if usable && s.client != nil {
		c.first.Store(int64(index))
		c.sessions.put("", s)
		return
	}
	c.first.Store(int64((index + 1) % len(nameNodes)))
	s.close()
	c.sessions.drain() // they lead to the same NameNode, and each would cost some request a try
}

// do is try under the job's limits and retries.
func (c *client) do(ctx context.Context, use func(*session) error) error {
	return c.Pace.Do(ctx, 0, func() error { return c.try(ctx, use) })
}

// find gives the status of whatever has the path's name, or fails with entry.ErrAbsent.
func (c *client) find(ctx context.Context, path entry.Path) (found *status, err error) {
	if Unfit(path) != "" {
		return nil, entry.ErrAbsent
	}
	err = c.do(ctx, func(s *session) (err error) {
		found, err = s.statWithBlocks(c.Location.nameOf(path))
		return err
	})
	return found, err
}

func (c *client) probe(ctx context.Context) error {
	return c.try(ctx, func(s *session) error {
		_, err := s.stat(c.Location.Path)
		return err
	})
}

// check runs a test that must fail quickly, and makes its error the endpoint's. Each NameNode may stay silent once.
func (c *client) check(ctx context.Context, test func(*session) error) (err error) {
	noAnswer := entry.WithCure(fmt.Errorf("%w: no answer in %s", pace.ErrUnreachable, checkTimeout), nameNodeCure)
	for range c.Location.Cluster.NameNodes {
		limited, cancel := context.WithTimeoutCause(pace.Impatient(ctx), checkTimeout, noAnswer)
		err = c.do(limited, test)
		cancel()
		if !errors.Is(err, noAnswer) && !pace.IsStall(err) {
			break
		}
	}
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return &entry.Failure{Class: entry.ThisEndpoint, Err: fmt.Errorf("%s: %w", c.Location, err), Cure: entry.CureOf(err)}
}
