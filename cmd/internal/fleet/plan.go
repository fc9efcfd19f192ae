package fleet

import (
	"context"
	"errors"
	"fmt"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"sync-agent/cmd/internal/alert"
	"sync-agent/cmd/internal/job"
	"sync-agent/configs"
	"sync-agent/state/entry"
)

// Plan cuts the source, unless the last run's cuts will do.
func (w *jobWorker) Plan(ctx context.Context, order Order) (plan, error) {
	naming, _ := entry.NewNaming(w.config.NameEncoding) // the config has been checked
	found := &survey{naming: naming, capacity: maxSamples}
	stopHeartbeat := heartbeat(ctx, func() checkpoint { return checkpoint{Counts: entry.Counts{Found: found.found()}} })
	defer stopHeartbeat()
	p := plan{
		Settings:      Digest(w.config),
		Source:        w.config.From.String(),
		Destination:   w.config.To.String(),
		LocalSource:   w.config.From.Kind == configs.Directory || w.config.From.Kind == configs.List,
		Archive:       w.config.Deletes == configs.Archive,
		Mirror:        w.config.Deletes == configs.Mirror,
		MaxDeletes:    w.config.Engine().MaxDeletes,
		MaxOverwrites: w.config.Engine().MaxOverwrites,
	}
	kept, err := loadLayout(ctx, w.temporal, order.Job)
	if err != nil {
		return p, err
	}
	p.Layout, err = w.layOut(ctx, order, kept, found)
	if ctx.Err() != nil {
		return p, ctx.Err()
	}
	p.Refusal = faultOf(err)
	return p, nil
}

func (w *jobWorker) layOut(ctx context.Context, order Order, kept layout, found *survey) (layout, error) {
	if err := w.accept(order); err != nil {
		return layout{}, err
	}
	if err := w.checkNoOtherWriter(ctx, order); err != nil {
		return layout{}, err
	}
	wiring, err := w.connect(ctx, job.Options{Observer: w.log})
	if err != nil {
		return layout{}, err
	}
	defer wiring.Close()
	sameShards := order.Shards == 0 || order.Shards == kept.Asked
	if kept.Ends == endsOf(wiring) && sameShards && !order.Recut {
		return kept, nil
	}
	if err := wiring.Source.Scan(ctx, entry.Scope{Dir: entry.Root}, found); err != nil {
		return layout{}, fmt.Errorf("list the source: %w", err)
	}
	if found.found() == 0 {
		return layout{}, entry.Refusal(
			fmt.Sprintf("%s finds no files in the source that it can read and the filters pass", w.id),
			"check the source's path, that it is mounted there, and the excludes")
	}
	fresh := layout{Ends: endsOf(wiring), Asked: order.Shards, Cuts: found.cuts(order.Shards), Mounts: found.mounts}
	fresh.Homes = make([]string, len(fresh.Cuts)+1)
	fresh.Notes = make([]notes, len(fresh.Homes))
	if kept.Ends == fresh.Ends {
		fresh.succeed(&kept)
	}
	if order.Action == Sync {
		// It is saved now as well as at the end, which a run may not reach.
		err = w.saveLayout(ctx, fresh)
	}
	return fresh, err
}

// checkNoOtherWriter keeps a sync and a repair apart, which would write the same keys from two states.
func (w *jobWorker) checkNoOtherWriter(ctx context.Context, order Order) error {
	other := Sync
	if order.Action == Sync {
		other = Verify
	}
	now, err := describe(ctx, w.temporal, order.Job, other)
	if err == nil && now.open() && (order.Repair || now.order.Repair) {
		return entry.Refusal("a sync and a repair cannot run at once", "wait for the one under way, or end it with agent-fleet cancel")
	}
	return err
}

func loadLayout(ctx context.Context, temporal client.Client, job string) (kept layout, err error) {
	answer, err := temporal.QueryWorkflow(ctx, layoutID(job), "", layoutQuery)
	if isNotFound(err) {
		return layout{}, nil
	}
	if err != nil {
		return layout{}, err
	}
	err = answer.Get(&kept)
	if len(kept.Notes) == 0 {
		kept.Notes = make([]notes, len(kept.Homes)) // an earlier release has made it
	}
	return kept, err
}

func isNotFound(err error) bool {
	_, is := errors.AsType[*serviceerror.NotFound](err)
	return is
}

func (w *jobWorker) saveLayout(ctx context.Context, l layout) error {
	_, err := w.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID:                       layoutID(w.config.Name),
		TaskQueue:                jobQueue(w.config.Name),
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_TERMINATE_EXISTING,
	}, keepLayout, l)
	return err
}

// Conclude leaves the layout for the next run, and sends the job's one notice.
func (w *jobWorker) Conclude(ctx context.Context, ended result, l layout) error {
	stopHeartbeat := heartbeat(ctx, func() checkpoint { return checkpoint{} })
	defer stopHeartbeat()
	if len(l.Homes) > 0 {
		if err := w.saveLayout(ctx, l); err != nil {
			return err
		}
	}
	alert.Notifier{Config: w.config, Note: w.log.Note}.RunEnded(ctx, ended.summary())
	return nil
}
