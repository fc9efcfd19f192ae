package fleet

import (
	"context"
	"slices"

	"go.temporal.io/sdk/workflow"

	"sync-agent/cmd/internal/job"
	"sync-agent/state"
	"sync-agent/syncer"
	"sync-agent/syncer/guard"
)

// No shard can tell a mass change: one deleted file may empty it, and it may be too small ever to pass
// maxDeletes. So the run adds up their departures, and then has the shards put its verdict in their logs.

// markMassChange takes a second round, of only the shards that have departures to mark.
func (r *run) markMassChange(ctx workflow.Context, limit guard.DeleteCap) {
	total := r.result.Departures
	if ctx.Err() != nil || !limit.Holds(state.Deletions{Files: total.Files, Waiting: total.Departed}) {
		return
	}
	var tasks []task
	for _, shard := range slices.Sorted(slices.Values(r.unmarked)) {
		t := r.task(shard)
		t.MassChange = true
		tasks = append(tasks, t)
	}
	r.runShards(ctx, tasks)
}

func (s *shard) markMassChange(ctx context.Context, opened *job.Job) error {
	if err := opened.State.MarkMassChange(); err != nil {
		return err
	}
	return opened.Engine.Once(ctx, syncer.Pass{By: state.ByHand, MendCatalog: true}).Err
}

func (s *shard) countDepartures(opened *job.Job) (err error) {
	if settings := opened.Wiring.Catalog(); settings != nil && !settings.Archive {
		s.outcome.Departures, err = opened.State.RecentDepartures()
	}
	return err
}
