package fleet

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"sync-agent/cmd/internal/report"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/guard"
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
	result result
	layout layout
	done   int
	// unmarked are the shards whose recent departures are not recorded as a mass change.
	unmarked []int
	findings []findings // of each shard
}

// findings are what a shard has last said of mass changes.
type findings struct {
	overwrites state.Overwrites
	held       int64
	mass       entry.MassCounts
}

// runJob ends with a result even if it is refused or cancelled: the counts tell what was done.
func runJob(ctx workflow.Context, order Order) (result, error) {
	r := &run{result: result{Order: order, Began: workflow.Now(ctx)}}
	ctx = workflow.WithActivityOptions(ctx, activityOptions())
	var p plan
	err := workflow.ExecuteActivity(ctx, (*jobWorker).Plan, order).Get(ctx, &p)
	switch {
	case err != nil:
		r.result.add(lost("the listing of the source", err))
	case p.Refusal != nil:
		r.result.outcome = refused(p.Refusal)
	default:
		r.applyPlan(&p)
		r.runShards(ctx, r.allTasks())
		r.judgeOverwrites(ctx, p.MaxOverwrites)
		r.markMassChange(ctx, p.MaxDeletes)
		r.sumFindings()
	}
	r.result.Ended = workflow.Now(ctx)
	if ctx.Err() != nil {
		r.result.Exit = report.Interrupted
	}
	r.publish(ctx)
	if order.Action == Sync {
		r.conclude(ctx)
	}
	return r.result, nil
}

func (r *run) applyPlan(p *plan) {
	r.layout = p.Layout
	r.findings = make([]findings, len(p.Layout.Homes))
	r.result.Order.Settings = p.Settings
	r.result.Source = p.Source
	r.result.Destination = p.Destination
	r.result.Mirror = p.Mirror
}

// conclude also runs after a cancellation. If it fails, the next run is slower, and no less right.
func (r *run) conclude(ctx workflow.Context) {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	ctx = workflow.WithScheduleToCloseTimeout(ctx, 5*time.Minute)
	brief := r.result
	brief.Problems = problems{} // with the layout they could pass the limit of a payload
	_ = workflow.ExecuteActivity(ctx, (*jobWorker).Conclude, brief, r.layout).Get(ctx, nil)
}

// runShards gives each worker its own shards one by one, so that a wait means that it is away.
func (r *run) runShards(ctx workflow.Context, tasks []task) {
	r.publish(ctx)
	running := workflow.NewWaitGroup(ctx)
	start := func(work func(workflow.Context)) {
		running.Add(1)
		workflow.Go(ctx, func(ctx workflow.Context) {
			defer running.Done()
			work(ctx)
		})
	}
	anywhere := func(t task) {
		start(func(ctx workflow.Context) { r.collect(ctx, t, workflow.ExecuteActivity(ctx, (*jobWorker).Shard, t)) })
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
					present = r.runAt(ctx, home, &t)
				}
				if !present {
					anywhere(t)
				}
			}
		})
	}
	running.Wait(ctx)
}

func (r *run) allTasks() []task {
	tasks := make([]task, len(r.layout.Homes))
	for shard := range tasks {
		tasks[shard] = r.task(shard)
	}
	return tasks
}

func (r *run) task(shard int) task {
	t := task{Order: r.result.Order, Number: shard + 1, Span: r.layout.span(shard), Ends: r.layout.Ends}
	for _, top := range r.layout.Mounts {
		if t.Span.Meets(entry.Key(entry.Naming{}.Spell(top))) {
			t.Mounts = append(t.Mounts, top)
		}
	}
	return t
}

// runAt reports whether that worker saw the task through. If not, the task has its last checkpoint.
func (r *run) runAt(ctx workflow.Context, home string, t *task) bool {
	options := activityOptions()
	options.TaskQueue = workerQueue(r.result.Order.Job, home)
	options.ScheduleToStartTimeout = silenceLimit
	options.RetryPolicy.MaximumAttempts = 1
	future := workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, options), (*jobWorker).Shard, *t)
	err := future.Get(ctx, nil)
	if err == nil {
		r.collect(ctx, *t, future)
	} else if timeout, ok := errors.AsType[*temporal.TimeoutError](err); ok {
		_ = timeout.LastHeartbeatDetails(&t.Resume) // there are none if it never began
	} else if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		_ = failure.Details(&t.Resume)
	}
	return err == nil
}

func (r *run) collect(ctx workflow.Context, t task, future workflow.Future) {
	ended := new(outcome)
	if err := future.Get(ctx, ended); err != nil {
		ended = lost(fmt.Sprint("shard ", t.Number), err)
	}
	found := &r.findings[t.Number-1]
	if ended.Started {
		found.held = ended.Counts.OverwritesHeld
		found.mass = ended.Counts.MassCounts
	}
	if t.Verdict != guard.NoVerdict {
		r.addVerdictRound(t.Number-1, ended)
		return
	}
	if t.MassChange { // its files have been counted
		r.result.add(&outcome{Exit: ended.Exit, Faults: ended.Faults})
		return
	}
	found.overwrites = ended.Overwrites
	if ended.Departures.Unmarked {
		r.unmarked = append(r.unmarked, t.Number-1)
	}
	if ended.Worker != "" {
		r.layout.Homes[t.Number-1] = ended.Worker
	}
	r.result.add(ended)
	if ended.Exit != report.Interrupted {
		r.done++
	}
	r.publish(ctx)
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

// publish uses the memo, which unlike a query can be read while no worker is up.
func (r *run) publish(ctx workflow.Context) {
	now := progress{
		Shards:   len(r.layout.Homes),
		Done:     r.done,
		Exit:     r.result.Exit,
		Counts:   r.result.Counts,
		Compared: r.result.Compared,
	}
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
