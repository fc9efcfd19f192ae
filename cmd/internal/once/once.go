// Package once makes one run of each of a config's jobs, side by side, so that a
// dead destination holds up no other, and only the jobs that fail are retried.
package once

import (
	"context"
	"slices"
	"sync"

	"sync-agent/cmd/internal/alert"
	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/configs"
	"sync-agent/state"
	"sync-agent/syncer"
	"sync-agent/syncer/catalog"
)

type Options struct {
	Console *report.Console
	Config  *configs.Config
	DryRun  bool
	Choice  catalog.Choice
}

// jobRun is one job's run.
type jobRun struct {
	wiring   *job.Wiring // nil if it could not be wired
	job      *job.Job    // nil if it could not be opened
	report   *report.Run
	notifier alert.Notifier
	summary  syncer.Summary
}

func Run(ctx context.Context, options Options) report.Exit {
	job.TuneCollector(options.Config, false)
	options.Console.SpoolRun()
	var codes []report.Exit
	// Jobs for which the limit on open files has no room wait for their turn.
	for jobs := range slices.Chunk(options.Config.Jobs, job.Room()) {
		codes = append(codes, runSideBySide(ctx, options, jobs))
	}
	return report.Worst(codes...)
}

func runSideBySide(ctx context.Context, options Options, jobs []configs.Job) report.Exit {
	var runs []*jobRun
	var gauges []report.Gauge
	for i := range jobs {
		r := open(ctx, options, &jobs[i])
		defer r.close()
		runs = append(runs, r)
		if r.job != nil {
			gauges = append(gauges, report.Gauge{Job: r.job.Config.Name, Live: r.progress})
		}
	}

	stopProgress := options.Console.ShowProgress(gauges)
	var running, notifying sync.WaitGroup
	for _, r := range runs {
		running.Go(func() {
			r.run(ctx, options.DryRun)
			if !options.DryRun {
				notifying.Go(func() { r.notifier.RunEnded(ctx, &r.summary) })
			}
		})
	}
	running.Wait()
	stopProgress()

	var codes []report.Exit
	for _, r := range runs {
		r.report.Summarize(&r.summary)
		codes = append(codes, report.ExitOf(&r.summary))
	}
	_ = options.Console.Flush() // a slow notice must not hold the summary back; the last flush reports a failure
	notifying.Wait()
	return report.Worst(codes...)
}

// open leaves any error in the run's summary.
func open(ctx context.Context, options Options, config *configs.Job) *jobRun {
	r := &jobRun{report: &report.Run{Console: options.Console, Job: config.Name, DryRun: options.DryRun}}
	r.notifier = alert.Notifier{Config: config, Note: r.report.Note}
	r.wiring, r.summary.Err = job.Wire(ctx, options.Config, config, job.Options{DryRun: options.DryRun, Choice: options.Choice, Observer: r.report})
	if r.summary.Err == nil {
		r.job, r.summary.Err = r.wiring.Open()
	}
	return r
}

func (r *jobRun) close() {
	if r.wiring != nil {
		r.wiring.Close()
	}
}

// progress is silent outside the window, where it would call the job stalled all night.
func (r *jobRun) progress() *syncer.Live {
	if live := r.job.Live(); live.WindowOpens.IsZero() {
		return live.Run
	}
	return nil
}

// run makes a dry run at any hour, and only once.
func (r *jobRun) run(ctx context.Context, dry bool) {
	if r.job == nil {
		return
	}
	if dry {
		r.summary = r.job.Engine.Once(ctx, syncer.Pass{By: state.ByHand})
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r.notifier.Watch(ctx, r.job)
	r.job.KeepWindow(ctx)
	r.summary = r.job.Runner.Run(ctx, r.report.Retrying)
}
