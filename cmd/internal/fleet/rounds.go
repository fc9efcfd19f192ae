package fleet

import (
	"errors"
	"fmt"
	"slices"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"sync-agent/cmd/internal/report"
	"sync-agent/cmd/internal/schedule"
	"sync-agent/state/entry"
	"sync-agent/syncer"
)

// shardRun is how one shard stands in a run.
type shardRun struct {
	// total is what has come of all its rounds. Its Findings are those of the last, and nil once any has not got to its end.
	total  outcome
	passed bool // its first pass has ended
}

// passAll is a round in which every shard is scanned, wherever that can be done.
func (r *run) passAll(ctx workflow.Context, kind round) {
	tasks := make([]task, len(r.shards))
	for shard := range tasks {
		tasks[shard] = r.layout.task(r.result.Order, shard)
		tasks[shard].Round = kind
	}
	r.runRound(ctx, tasks)
}

// runRound gives each worker its own shards one by one, so that a wait means that it is away.
func (r *run) runRound(ctx workflow.Context, tasks []task) {
	if len(tasks) == 0 || ctx.Err() != nil {
		return
	}
	publish(ctx, r.progress())
	running := workflow.NewWaitGroup(ctx)
	start := func(work func(workflow.Context)) {
		running.Add(1)
		workflow.Go(ctx, func(ctx workflow.Context) {
			defer running.Done()
			work(ctx)
		})
	}
	homes := slices.Clone(r.layout.Homes)
	for _, home := range slices.Compact(slices.Sorted(slices.Values(homes))) {
		start(func(ctx workflow.Context) {
			present := home != ""
			for _, t := range tasks {
				if homes[t.Number-1] != home {
					continue
				}
				if present {
					// What no other worker can do is worth a second try.
					present = r.runAt(ctx, home, &t) || !t.Round.scans() && r.runAt(ctx, home, &t)
				}
				switch {
				case present:
				case t.Round.scans():
					start(func(ctx workflow.Context) { r.runAnywhere(ctx, &t) })
				default:
					r.collect(ctx, &t, lostHome(ctx, home))
				}
			}
		})
	}
	running.Wait(ctx)
}

// atHome is for an activity that only that worker can do.
func atHome(ctx workflow.Context, job, home string) workflow.Context {
	options := activityOptions()
	options.TaskQueue = workerQueue(job, home)
	options.ScheduleToStartTimeout = silenceLimit
	options.RetryPolicy.MaximumAttempts = 1
	return workflow.WithActivityOptions(ctx, options)
}

// runAt reports whether that worker saw the task through. If not, the task has its last checkpoint.
func (r *run) runAt(ctx workflow.Context, home string, t *task) bool {
	var ended outcome
	err := workflow.ExecuteActivity(atHome(ctx, t.Order.Job, home), (*jobWorker).Shard, *t).Get(ctx, &ended)
	if err == nil {
		r.collect(ctx, t, &ended)
	} else if timeout, ok := errors.AsType[*temporal.TimeoutError](err); ok {
		_ = timeout.LastHeartbeatDetails(&t.Resume) // there are none if it never began
	} else if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		_ = failure.Details(&t.Resume)
	}
	return err == nil
}

func (r *run) runAnywhere(ctx workflow.Context, t *task) {
	ended := new(outcome)
	if err := workflow.ExecuteActivity(ctx, (*jobWorker).Shard, *t).Get(ctx, ended); err != nil {
		ended = lost(fmt.Sprint("shard ", t.Number), err)
	}
	r.collect(ctx, t, ended)
}

func (r *run) collect(ctx workflow.Context, t *task, ended *outcome) {
	shard := t.Number - 1
	s := &r.shards[shard]
	if t.Round == witnessing {
		r.hearWitness(shard, ended)
		return
	}
	if ended.Worker != "" && r.layout.move(shard, ended.Worker) {
		delete(r.goneBy, shard)
	}
	if found := ended.Findings; found != nil {
		r.layout.Notes[shard].Emptied = found.Tally.Overwrites.Files == 0 && found.Tally.Unstored == nil
		r.layout.Notes[shard].Orphans = found.Orphans
	}
	s.add(t.Round, ended)
	if t.Round == firstPass {
		s.passed = ended.Exit != report.Interrupted
		publish(ctx, r.progress())
	}
}

// add counts each file once, however many rounds have met it.
func (s *shardRun) add(kind round, ended *outcome) {
	before := s.total
	s.total.add(ended)
	s.total.Findings = ended.Findings
	counts := &s.total.Counts
	switch {
	case kind == firstPass:
	case !ended.Started:
		*counts = before.Counts
	case kind == secondPass:
		later := syncer.Summary{}
		later.Counts = ended.Counts
		if len(ended.Faults) > 0 {
			later.Err = ended.Faults[0].err()
		}
		earlier := syncer.Summary{}
		earlier.Counts = before.Counts
		*counts = schedule.Merge(earlier, later).Counts
	default:
		// The overwrites that waited were pending, and now have their statuses.
		counts.Count(entry.Pending, -min(ended.Counts.Found, before.Findings.Tally.Overwrites.Waiting))
		counts.OverwritesHeld = ended.Counts.OverwritesHeld
		counts.MassCounts = ended.Counts.MassCounts
		counts.LeftOut = before.Counts.LeftOut
	}
}

// lost is the outcome of an activity that gave none.
func lost(what string, err error) *outcome {
	if temporal.IsCanceledError(err) {
		return &outcome{Exit: report.Interrupted}
	}
	return &outcome{Exit: report.Incomplete, Faults: []fault{{
		Cause: fmt.Sprintf("no worker saw %s through: %v", what, err),
		Cure:  "see the workers' logs, and run again",
	}}}
}

// lostHome is the outcome of a round that no other worker can make up for.
func lostHome(ctx workflow.Context, home string) *outcome {
	if ctx.Err() != nil {
		return &outcome{Exit: report.Interrupted}
	}
	return &outcome{Exit: report.Incomplete, Faults: []fault{{
		Cause: home + " was lost after it had scanned its shards, so their replacements and deletions wait",
		Cure:  "run again",
	}}}
}
