package fleet

import (
	"context"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"sync-agent/cmd/internal/report"
	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
)

const progressInterval = 5 * time.Second

// Run starts a run, or joins the one that is under way, and prints its result. If ctx ends first, the run goes on.
func (f *Fleet) Run(ctx context.Context, order Order) error {
	started, err := f.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID:                       runID(order.Job, order.Action),
		TaskQueue:                jobQueue(order.Job),
		Memo:                     map[string]any{orderMemo: order},
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
	}, runJob, order)
	if err != nil {
		return fmt.Errorf("start the run: %w", err)
	}
	joined, err := describe(ctx, f.temporal, order.Job, order.Action)
	if err != nil {
		return err
	}
	if !joined.order.fulfils(order) {
		return entry.Refusal("a run with other settings is under way", "wait for it, or end it with agent-fleet cancel")
	}
	waiting, stop := context.WithCancel(ctx)
	go f.logProgress(waiting, order)
	var ended result
	err = started.Get(ctx, &ended)
	stop()
	switch {
	case ctx.Err() != nil:
		f.console.Logf("%s: the run goes on; the same command waits for it again, and agent-fleet cancel ends it",
			entry.Printable(order.Job))
		return report.Interrupted
	case temporal.IsTerminatedError(err):
		f.console.Logf("%s: the run was cancelled", entry.Printable(order.Job))
		return report.Interrupted
	case temporal.IsApplicationError(err): // runJob returns none itself
		return entry.WithCure(fmt.Errorf("the workers cannot go on with the run, as when another release has begun it: %w", err),
			"give all workers the same release, and run again")
	case err != nil:
		return entry.WithCure(fmt.Errorf("wait for the run: %w", err),
			"see agent-fleet status; if the run goes on, the same command waits for it again")
	}
	return ended.print(f.console).Err()
}

func (f *Fleet) logProgress(ctx context.Context, order Order) {
	for pace.Sleep(ctx, progressInterval) == nil {
		if now, err := describe(ctx, f.temporal, order.Job, order.Action); err == nil {
			f.console.Logf("%s", now)
		}
	}
}

// fulfils reports whether a run of this order does all that the other asks for.
func (o Order) fulfils(asked Order) bool {
	sameCuts := (o.Recut || !asked.Recut) && (asked.Shards == 0 || o.Shards == asked.Shards)
	sameSettings := asked.Settings == "" || o.Scheduled || o.Settings == asked.Settings
	return o.Deep == asked.Deep && o.Repair == asked.Repair && sameCuts && sameSettings
}

// Cancel asks the job's runs to end.
func (f *Fleet) Cancel(ctx context.Context, job string) error {
	idle := true
	for _, action := range []Action{Sync, Verify} {
		now, err := describe(ctx, f.temporal, job, action)
		if err != nil {
			return fmt.Errorf("cancel the %s: %w", action, err)
		}
		if !now.open() {
			continue
		}
		if err := f.end(ctx, now); err != nil {
			return fmt.Errorf("cancel the %s: %w", action, err)
		}
		f.printMessage(job, "cancel", fmt.Sprintf("the %s is being cancelled", action))
		idle = false
	}
	if idle {
		f.printMessage(job, "cancel", "no run is under way")
	}
	return nil
}

// end terminates a run that no worker has begun, since it takes a worker to cancel one.
func (f *Fleet) end(ctx context.Context, run *status) error {
	id := runID(run.Job, run.Action)
	if run.State == unattended && run.Shards == 0 {
		return f.temporal.TerminateWorkflow(ctx, id, "", "agent-fleet cancel")
	}
	return f.temporal.CancelWorkflow(ctx, id, "")
}

type messageLine struct {
	Type string `json:"type"`
	Job  string `json:"job"`
	Text string `json:"text"`
}

func (f *Fleet) printMessage(job, lineType, text string) {
	if f.console.JSON {
		report.Emit(f.console, messageLine{Type: lineType, Job: job, Text: text})
	} else {
		f.console.Printf("%s: %s", entry.Printable(job), text)
	}
}
