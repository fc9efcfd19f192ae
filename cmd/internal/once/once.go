// Package once makes one pass of each of a config's jobs, side by side, so that a
// dead destination holds up no other.
package once

import (
	"context"
	"sync"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/configs"
	"sync-agent/state"
	"sync-agent/syncer"
)

type Options struct {
	Console *report.Console
	Config  *configs.Config
	DryRun  bool
}

// pass is one job's part.
type pass struct {
	job     *job.Job // nil if it could not be opened
	report  *report.Run
	summary syncer.Summary
}

func Run(ctx context.Context, options Options) report.Exit {
	passes := make([]pass, len(options.Config.Jobs))
	var gauges []report.Gauge
	for i := range passes {
		p, config := &passes[i], &options.Config.Jobs[i]
		p.report = &report.Run{Console: options.Console, Job: config.Name, DryRun: options.DryRun}
		wiring, err := job.Wire(ctx, options.Config, config, job.Options{DryRun: options.DryRun, Observer: p.report})
		if err == nil {
			defer wiring.Close()
			p.job, err = wiring.Open()
		}
		if p.summary.Err = err; err == nil {
			gauges = append(gauges, report.Gauge{Job: config.Name, Live: p.job.Engine.Live})
		}
	}
	stopProgress := options.Console.ShowProgress(gauges)
	var running sync.WaitGroup
	for i := range passes {
		if p := &passes[i]; p.job != nil {
			running.Go(func() { p.summary = p.job.Engine.Once(ctx, state.ByHand) })
		}
	}
	running.Wait()
	stopProgress()

	codes := make([]report.Exit, len(passes))
	for i := range passes {
		passes[i].report.Summarize(&passes[i].summary)
		codes[i] = report.ExitOf(&passes[i].summary)
	}
	return report.Worst(codes...)
}
