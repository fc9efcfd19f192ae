package fleet

import (
	"context"
	"fmt"
	"slices"

	"go.temporal.io/sdk/workflow"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/state"
	"sync-agent/state/entry"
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
	summary := opened.Engine.Once(ctx, syncer.Pass{By: state.ByHand, MendCatalog: true})
	s.outcome.Started = summary.Started
	s.outcome.Counts = summary.Counts
	return summary.Err
}

func (s *shard) countDepartures(opened *job.Job) (err error) {
	if settings := opened.Wiring.Catalog(); settings != nil && !settings.Archive {
		s.outcome.Departures, err = opened.State.RecentDepartures()
	}
	return err
}

// sumFindings counts each shard once, however many rounds it has had.
func (r *run) sumFindings() {
	counts := &r.result.Counts
	counts.OverwritesHeld = 0
	counts.MassCounts = entry.MassCounts{}
	for _, found := range r.findings {
		counts.OverwritesHeld += found.held
		counts.MassCounts = counts.Plus(found.mass)
	}
}

// alarmsOf words a fleet's mass changes. Only a restore reads all the shards' logs, and so can name the last good moment.
func alarmsOf(counts *entry.Counts) (alarms []string) {
	if counts.OverwritesHeld > 0 {
		brake := syncer.Brake{Held: counts.OverwritesHeld}
		alarms = append(alarms, brake.DescribeHold())
	}
	if counts.IsAlarming() {
		alarms = append(alarms, fmt.Sprintf("a mass change has deleted %s and overwritten %s; agent restore names the last good moment; "+
			"if it was meant, run agent confirm-deletes or agent confirm-overwrites on each worker",
			report.Files(counts.MassDeleted), report.Files(counts.MassOverwritten)))
	}
	return alarms
}
