package fleet

import (
	"context"
	"errors"
	"fmt"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/workflow"

	"sync-agent/cmd/internal/control"
	"sync-agent/cmd/internal/report"
	"sync-agent/state/entry"
)

// The deletions in question are in the shards' states, so each shard's worker is asked. That is done by a
// workflow for each question, since no one history would have room for all the paths.

const listingMemo = "listing"

// ConfirmDeletes confirms the deletions that the job's last run has counted, or with dryRun lists them.
func (f *Fleet) ConfirmDeletes(ctx context.Context, job string, dryRun bool) error {
	kept, err := f.layoutAtRest(ctx, job)
	if err != nil {
		return err
	}
	listing := listingOf(&kept)
	if !dryRun {
		if err := f.checkListing(ctx, job, listing); err != nil {
			return err
		}
	}
	told := &report.Confirmation{Type: control.ConfirmDeletes, Job: job, DryRun: dryRun, WaitsForRun: true}
	for shard, home := range kept.Homes {
		q := question{Job: job, Home: home, Shard: shard + 1, Span: kept.span(shard), Orphans: kept.Notes[shard].Orphans, Confirm: !dryRun}
		if home == "" || dryRun && q.Orphans.Count == 0 {
			continue
		}
		if err := f.ask(ctx, q, told); err != nil {
			return err
		}
	}
	if !dryRun {
		listing = ""
	}
	if err := f.saveListing(ctx, job, listing); err != nil {
		return err
	}
	told.Print(f.console)
	return nil
}

func (f *Fleet) layoutAtRest(ctx context.Context, job string) (layout, error) {
	now, err := describe(ctx, f.temporal, job, Sync)
	if err != nil {
		return layout{}, err
	}
	if now.open() {
		return layout{}, entry.Refusal("a run is under way, and may yet find more deletions", "wait for it, or end it with agent-fleet cancel")
	}
	kept, err := loadLayout(ctx, f.temporal, job)
	if err != nil {
		return layout{}, entry.WithCure(fmt.Errorf("ask the workers about the shards: %w", err), "start them, and try again")
	}
	if len(kept.Homes) == 0 {
		return layout{}, entry.Refusal("no fleet has run this job", "check its name, and Temporal's namespace")
	}
	return kept, nil
}

// ask goes on until it has all the shard's pages.
func (f *Fleet) ask(ctx context.Context, q question, told *report.Confirmation) error {
	for {
		started, err := f.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
			TaskQueue:                jobQueue(q.Job),
			WorkflowExecutionTimeout: questionTimeout,
		}, askHome, q)
		var a answer
		if err == nil {
			err = started.Get(ctx, &a)
		}
		if err != nil {
			return entry.WithCure(fmt.Errorf("ask %s about shard %d: %w", q.Home, q.Shard, err),
				"start that worker, or run the job so that another takes its shards; then try again")
		}
		if a.Refusal != nil {
			return a.Refusal.err()
		}
		told.Count += a.Confirmed
		for _, path := range a.Paths {
			told.AddPath(f.console, path)
		}
		if !a.More {
			return nil
		}
		q.Listed += len(a.Paths)
	}
}

func askHome(ctx workflow.Context, q question) (a answer, err error) {
	err = workflow.ExecuteActivity(atHome(ctx, q.Job, q.Home), (*jobWorker).Answer, q).Get(ctx, &a)
	return a, err
}

// listingOf stands for all the paths that a dry run lists.
func listingOf(l *layout) string {
	var shards []string
	for shard, notes := range l.Notes {
		if notes.Orphans.Count > 0 {
			shards = append(shards, fmt.Sprint(l.span(shard), l.Homes[shard], notes.Orphans))
		}
	}
	return digestOf(shards)
}

// keepListing is there only for its memo, which says what the last dry run has listed. It stays open
// until that is confirmed, since Temporal may forget a finished workflow within a day.
func keepListing(ctx workflow.Context, listing string) error {
	return workflow.Await(ctx, func() bool { return listing == "" })
}

func (f *Fleet) saveListing(ctx context.Context, job, listing string) error {
	_, err := f.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID:                       listingID(job),
		TaskQueue:                jobQueue(job),
		Memo:                     map[string]any{listingMemo: listing},
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_TERMINATE_EXISTING,
	}, keepListing, listing)
	return err
}

var errChangedSinceListing = entry.WithCure(errors.New("nothing was confirmed, since a run has changed the deletions that --dry-run listed"),
	"list them again with --dry-run, and then confirm them")

// checkListing keeps a run that has come between a dry run and the confirmation from adding to that.
func (f *Fleet) checkListing(ctx context.Context, job, listing string) error {
	described, err := f.temporal.DescribeWorkflow(ctx, listingID(job), "")
	if isNotFound(err) {
		return nil
	}
	if err != nil {
		return err
	}
	var listed string
	memo := described.RawResponse.GetWorkflowExecutionInfo().GetMemo().GetFields()
	if err := converter.GetDefaultDataConverter().FromPayload(memo[listingMemo], &listed); err != nil {
		return err
	}
	if listed != "" && listed != listing {
		return errChangedSinceListing
	}
	return nil
}
