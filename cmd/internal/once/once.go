// Package once makes one run of each of a config's jobs, side by side, so that a
// dead destination holds up no other, and only the jobs that fail are retried.
package once

import (
	"context"
	"sync"

	"sync-agent/cmd/internal/alert"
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

// part is one job's share.
type part struct {
	job      *job.Job // nil if it could not be opened
	report   *report.Run
	notifier alert.Notifier
	summary  syncer.Summary
}

func Run(ctx context.Context, options Options) report.Exit {
	job.TuneCollector(options.Config, false)
	parts := make([]part, len(options.Config.Jobs))
	var gauges []report.Gauge
	for i := range parts {
		p, config := &parts[i], &options.Config.Jobs[i]
		p.report = &report.Run{Console: options.Console, Job: config.Name, DryRun: options.DryRun}
		p.notifier = alert.Notifier{Config: config, Note: p.report.Note}
		wiring, err := job.Wire(ctx, options.Config, config, job.Options{DryRun: options.DryRun, Observer: p.report})
		if err == nil {
			defer wiring.Close()
			p.job, err = wiring.Open()
		}
		if p.summary.Err = err; err == nil {
			gauges = append(gauges, report.Gauge{Job: config.Name, Live: p.progress})
		}
	}
	stopProgress := options.Console.ShowProgress(gauges)
	var running, notifying sync.WaitGroup
	for i := range parts {
		running.Go(func() {
			p := &parts[i]
			if p.run(ctx, options.DryRun); !options.DryRun {
				notifying.Go(func() { p.notifier.RunEnded(ctx, &p.summary) })
			}
		})
	}
	running.Wait()
	stopProgress()

	codes := make([]report.Exit, len(parts))
	for i := range parts {
		parts[i].report.Summarize(&parts[i].summary)
		codes[i] = report.ExitOf(&parts[i].summary)
	}
	_ = options.Console.Flush() // a slow notice must not hold the summary back; the last flush reports a failure
	notifying.Wait()
	return report.Worst(codes...)
}

// progress is silent outside the window, where it would call the job stalled all night.
func (p *part) progress() *syncer.Live {
	if live := p.job.Live(); live.WindowOpens.IsZero() {
		return live.Run
	}
	return nil
}

// run makes a dry run at any hour, and only once.
func (p *part) run(ctx context.Context, dry bool) {
	if p.job == nil {
		return
	} else if dry {
		p.summary = p.job.Engine.Once(ctx, state.ByHand)
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	p.notifier.Watch(ctx, p.job)
	p.job.KeepWindow(ctx)
	p.summary = p.job.Runner.Run(ctx, p.report.Retrying)
}
