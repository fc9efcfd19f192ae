// Package inplace is agent restore --exact: it shows what would change, asks, and then changes that.
package inplace

import (
	"context"
	"path/filepath"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/once"
	"sync-agent/cmd/internal/report"
	"sync-agent/state"
	"sync-agent/syncer"
	"sync-agent/syncer/exact"
)

// Run calls confirm before it changes anything that it has shown.
func Run(ctx context.Context, options once.Options, confirm func() error) error {
	job.TuneCollector(options.Config, false)
	console := options.Console
	r := &restore{options: options, report: &report.Exact{Lists: options.DryRun || console.Verbose}}
	var err error
	r.plan, err = exact.NewPlan(r.report.Change)
	if err != nil {
		return err
	}
	defer r.plan.Close()

	survey, counts := r.run(ctx, true)
	if options.DryRun || survey.Err != nil {
		return report.ExitOf(&survey).Err()
	}
	// If nothing was shown, at most the times of folders are left to put back.
	if counts != (exact.Counts{}) {
		if err := confirm(); err != nil {
			return err
		}
	}
	r.report.Lists = console.Verbose || console.JSON
	summary, _ := r.run(ctx, false)
	return report.ExitOf(&summary).Err()
}

type restore struct {
	options once.Options
	report  *report.Exact
	plan    *exact.Plan
}

func (r *restore) run(ctx context.Context, dry bool) (syncer.Summary, exact.Counts) {
	config := &r.options.Config.Jobs[0]
	r.report.Run = &report.Run{Console: r.options.Console, Job: config.Name, DryRun: dry}
	summary := r.pass(ctx, dry)
	counts := r.plan.TakeCounts()
	if summary.Err != nil {
		r.options.Console.Error(config.Name, summary.Err)
	}
	if summary.Err == nil || !dry && summary.Started {
		keptFolder := filepath.Join(config.To.Path, filepath.FromSlash(string(r.plan.KeptFolder)))
		r.report.Summarize(counts, summary.Counts.Fail+summary.Counts.Pending, keptFolder)
	}
	return summary, counts
}

func (r *restore) pass(ctx context.Context, dry bool) syncer.Summary {
	config := &r.options.Config.Jobs[0]
	wiring, err := job.Wire(ctx, r.options.Config, config, job.Options{DryRun: dry, Choice: r.options.Choice, Observer: r.report, Exact: r.plan})
	if err != nil {
		return syncer.Summary{Err: err}
	}
	defer wiring.Close()
	opened, err := wiring.Open()
	if err != nil {
		return syncer.Summary{Err: err}
	}
	stopProgress := r.options.Console.ShowProgress([]report.Gauge{{Job: config.Name, Live: opened.Engine.Live}})
	defer stopProgress()
	return opened.Engine.Once(ctx, syncer.Pass{By: state.ByHand})
}
