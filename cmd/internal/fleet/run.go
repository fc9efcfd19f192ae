package fleet

import (
	"context"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"sync-agent/cmd/internal/report"
	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
)

const progressInterval = 5 * time.Second

// Run starts a run, or joins the one that is under way, and tells of its end. If ctx ends first, the run goes on.
func (f *Fleet) Run(ctx context.Context, order Order) error {
	started, err := f.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: runID(order.Job, order.Action), TaskQueue: jobQueue(order.Job), Memo: map[string]any{orderMemo: order},
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
	}, runJob, order)
	if err != nil {
		return fmt.Errorf("start the run: %w", err)
	}
	joined, err := f.look(ctx, order.Job, order.Action)
	if err != nil {
		return err
	}
	if other := joined.order; other.Deep != order.Deep || other.Settings != order.Settings && !other.Scheduled && order.Settings != "" {
		return entry.Refusal("a run with other settings is under way", "wait for it, or end it with agent-fleet cancel")
	}
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for pace.Sleep(waiting, progressInterval) == nil {
			if now, err := f.look(waiting, order.Job, order.Action); err == nil {
				f.console.Logf("%s", now)
			}
		}
	}()
	var ended result
	err = started.Get(ctx, &ended)
	switch stop(); {
	case ctx.Err() != nil:
		f.console.Logf("%s: the run goes on; the same command waits for it again, and agent-fleet cancel ends it", entry.Printable(order.Job))
		return report.Interrupted
	case err != nil:
		return fmt.Errorf("wait for the run: %w", err)
	}
	return ended.tell(f.console).Err()
}

// Cancel asks the job's runs to end.
func (f *Fleet) Cancel(ctx context.Context, job string) error {
	idle := true
	for _, action := range []Action{Sync, Verify} {
		now, err := f.look(ctx, job, action)
		if err == nil && now.open() {
			if err = f.temporal.CancelWorkflow(ctx, runID(job, action), ""); err == nil {
				f.say(job, "cancel", fmt.Sprintf("the %s is being cancelled", action))
			}
			idle = false
		}
		if err != nil {
			return fmt.Errorf("cancel the %s: %w", action, err)
		}
	}
	if idle {
		f.say(job, "cancel", "no run is under way")
	}
	return nil
}

type newsLine struct {
	Type string `json:"type"`
	Job  string `json:"job"`
	Text string `json:"text"`
}

func (f *Fleet) say(job, lineType, text string) {
	if f.console.JSON {
		report.Emit(f.console, newsLine{Type: lineType, Job: job, Text: text})
	} else {
		f.console.Printf("%s: %s", entry.Printable(job), text)
	}
}
