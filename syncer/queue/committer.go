package queue

import (
	"context"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
)

const (
	// Outcomes are committed together, this many or after this long.
	commitBatch  = 512
	commitLinger = 50 * time.Millisecond
	// maxUncommitted stops new work while the state cannot keep up.
	maxUncommitted = 4 * commitBatch
)

// committer records outcomes, one batch at a time. Only the dispatcher calls its methods.
type committer struct {
	state   *state.DB
	handler Handler
	results chan commitResult

	uncommitted []Work
	committing  bool
	linger      <-chan time.Time // nil unless some work waits for company
	lingered    bool
}

type commitResult struct {
	batch  []Work
	stayed bool // some of the tasks are still in the queue
	err    error
}

func newCommitter(db *state.DB, handler Handler) *committer {
	return &committer{state: db, handler: handler, results: make(chan commitResult, 1)}
}

func (c *committer) add(work Work) { c.uncommitted = append(c.uncommitted, work) }

func (c *committer) isBehind() bool { return len(c.uncommitted) > maxUncommitted }

func (c *committer) stopLingering() {
	c.linger = nil
	c.lingered = true
}

// startIfDue begins a commit if there is enough to commit, or no more is coming.
func (c *committer) startIfDue(ctx context.Context, workersIdle bool) {
	if len(c.uncommitted) == 0 {
		return
	}
	due := len(c.uncommitted) >= commitBatch || c.lingered || workersIdle
	if !due || c.committing {
		if c.linger == nil && !c.lingered {
			c.linger = time.After(commitLinger)
		}
		return
	}
	batch := c.uncommitted
	c.uncommitted = nil
	c.committing = true
	c.lingered = false
	go func() { c.results <- c.commit(ctx, batch) }()
}

// close commits the rest, also if ctx has ended.
func (c *committer) close(ctx context.Context) error {
	if c.committing {
		<-c.results
	}
	if len(c.uncommitted) == 0 {
		return nil
	}
	return c.commit(ctx, c.uncommitted).err
}

// commit makes a batch durable, then records it, and only then tells of it.
func (c *committer) commit(ctx context.Context, batch []Work) commitResult {
	if err := c.flush(ctx, batch); err != nil {
		return commitResult{batch: batch, err: err}
	}
	outcomes := make([]state.Outcome, len(batch))
	for i, work := range batch {
		outcomes[i] = *work.Outcome()
	}
	stayed, err := c.state.Commit(outcomes)
	if err != nil {
		return commitResult{batch: batch, err: err}
	}
	for _, work := range batch {
		work.Committed()
	}
	return commitResult{batch: batch, stayed: stayed}
}

// flush fails the work that a power cut could still undo, so that it is tried again.
func (c *committer) flush(ctx context.Context, batch []Work) error {
	err := c.handler.Flush(ctx)
	if err == nil || ctx.Err() != nil {
		return err
	}
	for _, work := range batch {
		switch work.Outcome().Effect {
		case entry.Stored, entry.Removed, entry.Forgotten:
			work.Fail(err)
		case entry.NoEffect, entry.Left, entry.Returned:
		}
	}
	return nil
}
