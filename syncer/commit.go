package syncer

import (
	"context"
	"time"

	"sync-agent/state"
)

const (
	// Outcomes are committed together, this many or after this long.
	commitBatch  = 512
	commitLinger = 50 * time.Millisecond
	// maxUncommitted stops new work while the state cannot keep up.
	maxUncommitted = 4 * commitBatch
)

type commit struct {
	batch  []*work
	stayed bool
	err    error
}

func (d *dispatcher) startCommit() {
	enough := len(d.uncommitted) >= commitBatch || d.lingered || d.running.backlog+d.running.express == 0
	if d.committing || len(d.uncommitted) == 0 || !enough {
		return
	}
	batch := d.uncommitted
	d.uncommitted, d.committing, d.lingered = nil, true, false
	go func() { d.commits <- d.run.commit(batch) }()
}

// commit records a batch, and only then tells of it.
func (r *run) commit(batch []*work) commit {
	if len(batch) == 0 {
		return commit{}
	}
	outcomes := make([]state.Outcome, len(batch))
	for i, done := range batch {
		outcomes[i] = done.outcome
	}
	if err := r.Destination.Flush(context.Background()); err != nil {
		return commit{batch: batch, err: err}
	}
	stayed, err := r.State.Commit(outcomes)
	for i := 0; i < len(batch) && err == nil; i++ {
		batch[i].committed()
	}
	return commit{batch: batch, stayed: stayed, err: err}
}
