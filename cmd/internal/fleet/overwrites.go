package fleet

import (
	"context"
	"time"

	"go.temporal.io/sdk/workflow"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer"
	"sync-agent/syncer/guard"
)

// No shard can tell a mass overwrite either. Each leaves its old files with other bytes
// waiting, and the run adds them up. Until a shard has had the verdict, they count as pending.

// judgeOverwrites takes a second round, which scans nothing, of the shards that the verdict concerns.
func (r *run) judgeOverwrites(ctx workflow.Context, limit guard.OverwriteCap) {
	total := r.result.Overwrites
	if ctx.Err() != nil || total.Waiting == 0 {
		return
	}
	verdict := limit.Judge(total)
	var tasks []task
	for shard, found := range r.findings {
		// A burst may have begun in an earlier run, and in another shard.
		hasPartInIt := verdict == guard.PastCap && found.overwrites.LastDay > 0
		if found.overwrites.Waiting > 0 || hasPartInIt {
			t := r.task(shard)
			t.Verdict = verdict
			tasks = append(tasks, t)
		}
	}
	r.runShards(ctx, tasks)
}

// addVerdictRound gives the files that were pending their statuses. If another worker
// has taken the shard, its state has none of them, and they stay pending.
func (r *run) addVerdictRound(shard int, ended *outcome) {
	settled := min(ended.Counts.Found, r.findings[shard].overwrites.Waiting)
	r.result.Counts.Count(entry.Pending, -settled)
	r.result.add(ended)
}

func (s *shard) carryVerdict(ctx context.Context, opened *job.Job) error {
	summary := opened.Engine.Once(ctx, syncer.Pass{By: state.ByHand, Verdict: s.task.Verdict})
	s.outcome.Counts = summary.Counts
	s.outcome.Started = summary.Started
	s.outcome.Exit = report.ExitOf(&summary)
	return summary.Err
}

func (s *shard) countOverwrites(opened *job.Job) (err error) {
	s.outcome.Overwrites, err = opened.State.Overwrites(time.Now())
	s.outcome.Counts.Count(entry.Pending, s.outcome.Overwrites.Waiting)
	return err
}
