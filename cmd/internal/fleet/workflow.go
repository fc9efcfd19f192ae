package fleet

import (
	"iter"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"sync-agent/cmd/internal/report"
)

const (
	heartbeatInterval = time.Second
	// silenceLimit is how long a worker may say nothing before it is taken for dead.
	silenceLimit = 15 * time.Second
	// takeovers ends a shard that kills every worker it is given to. They are not
	// the job's retries, which are for files and are made where the state is.
	takeovers = 20
	// longestActivity is there because Temporal needs a limit. Heartbeats are the real one.
	longestActivity = 365 * 24 * time.Hour

	orderMemo    = "order"
	progressMemo = "progress"
	layoutQuery  = "layout"
)

func activityOptions() workflow.ActivityOptions {
	return workflow.ActivityOptions{
		StartToCloseTimeout: longestActivity,
		HeartbeatTimeout:    silenceLimit,
		WaitForCancellation: true,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: takeovers, MaximumInterval: silenceLimit},
	}
}

// run is the state of one workflow.
type run struct {
	result result // without the shards' outcomes, until the end
	plan   plan
	layout layout
	shards []shardRun

	// goneBy has, for each shard that is still with that worker, a time after which all shards have been scanned.
	goneBy    map[int]time.Time
	sightings []sighting // of the latest round of witnesses
	// disagreement is set if the workers may not see the same source.
	disagreement string
	held         int64 // deletions
}

// findings are those of the shards that have got to their ends in each round so far.
func (r *run) findings() iter.Seq2[int, *findings] {
	return func(yield func(int, *findings) bool) {
		for shard := range r.shards {
			if found := r.shards[shard].total.Findings; found != nil && !yield(shard, found) {
				return
			}
		}
	}
}

// runJob ends with a result even if it is refused or cancelled: the counts tell what was done.
func runJob(ctx workflow.Context, order Order) (result, error) {
	r := &run{result: result{Order: order, Began: workflow.Now(ctx)}}
	ctx = workflow.WithActivityOptions(ctx, activityOptions())
	err := workflow.ExecuteActivity(ctx, (*jobWorker).Plan, order).Get(ctx, &r.plan)
	switch {
	case err != nil:
		r.result.add(lost("the listing of the source", err))
	case r.plan.Refusal != nil:
		r.result.outcome = refused(r.plan.Refusal)
	case order.Action == Verify:
		r.applyPlan()
		r.passAll(ctx, firstPass)
		r.callWitnesses(ctx)
	default:
		r.applyPlan()
		r.sync(ctx)
	}
	r.sumUp(ctx)
	if order.Action == Sync {
		r.conclude(ctx)
	}
	return r.result, nil
}

func (r *run) applyPlan() {
	r.layout = r.plan.Layout
	r.shards = make([]shardRun, len(r.layout.Homes))
	r.result.Order.Settings = r.plan.Settings
	r.result.Source = r.plan.Source
	r.result.Destination = r.plan.Destination
	r.result.Mirror = r.plan.Mirror
}

// sumUp settles the exit code, so that status and whoever waits for the run tell the same.
func (r *run) sumUp(ctx workflow.Context) {
	now := r.progress()
	for shard := range r.shards {
		r.result.add(&r.shards[shard].total)
	}
	r.result.Counts.DeletesHeld = r.held
	r.result.Ended = workflow.Now(ctx)
	if ctx.Err() != nil {
		r.result.Exit = report.Interrupted
	}
	r.result.Exit = r.result.exit()
	now.Exit = r.result.Exit
	now.Counts = r.result.Counts
	publish(ctx, now)
}

// conclude also runs after a cancellation. If it fails, the next run is slower, and no less right.
func (r *run) conclude(ctx workflow.Context) {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	ctx = workflow.WithScheduleToCloseTimeout(ctx, 5*time.Minute)
	brief := r.result
	brief.Problems = problems{} // with the layout they could pass the limit of a payload
	_ = workflow.ExecuteActivity(ctx, (*jobWorker).Conclude, brief, r.layout).Get(ctx, nil)
}

func (r *run) progress() progress {
	now := progress{Shards: len(r.shards)}
	for i := range r.shards {
		shard := &r.shards[i]
		now.Counts.Add(&shard.total.Counts)
		now.Compared.Add(&shard.total.Compared)
		if shard.passed {
			now.Done++
		}
	}
	return now
}

// publish uses the memo, which unlike a query can be read while no worker is up.
func publish(ctx workflow.Context, now progress) {
	_ = workflow.UpsertMemo(ctx, map[string]any{progressMemo: now}) // plain values always encode
}

// keepLayout holds a layout until the next replaces it. A finished run could not,
// since Temporal forgets those after a few days.
func keepLayout(ctx workflow.Context, kept layout) error {
	if err := workflow.SetQueryHandler(ctx, layoutQuery, func() (layout, error) { return kept, nil }); err != nil {
		return err
	}
	return workflow.Await(ctx, func() bool { return false })
}

// runScheduled starts a run under the job's one ID, so that it cannot overlap one made by hand.
func runScheduled(ctx workflow.Context, order Order) error {
	ctx = workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID:          runID(order.Job, order.Action),
		Memo:                map[string]any{orderMemo: order},
		WaitForCancellation: true,
	})
	err := workflow.ExecuteChildWorkflow(ctx, runJob, order).Get(ctx, nil)
	if temporal.IsWorkflowExecutionAlreadyStartedError(err) {
		return nil
	}
	return err
}
