// Package planning makes a dry run of each of a config's jobs, and sums it up as a plan.
package planning

import (
	"context"
	"fmt"
	"time"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/configs"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer"
	"sync-agent/syncer/events"
	"sync-agent/syncer/plan"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/s3"
	"sync-agent/watcher/localfs"
)

type Options struct {
	Console *report.Console
	Config  *configs.Config
	// Given is what the user says of the link.
	Given       plan.Link
	Probe       bool
	AssumeEmpty bool

	Prices        plan.Prices
	MinBilledSize int64
}

// Run takes the jobs in turn, so that each one's pass is timed alone.
func Run(ctx context.Context, options Options) report.Exit {
	job.TuneCollector(options.Config, false)
	var codes []report.Exit
	var plans []*report.Plan
	for i := range options.Config.Jobs {
		p := &planner{Options: options, config: &options.Config.Jobs[i]}
		result, code, err := p.run(ctx)
		if ctx.Err() != nil {
			return report.Interrupted
		}
		if err != nil {
			options.Console.Error(p.config.Name, err)
			code = report.CouldNotRun
		}
		codes = append(codes, code)
		plans = append(plans, result)
	}
	worst := report.Worst(codes...)
	if len(plans) > 1 && worst != report.CouldNotRun {
		options.Console.PrintPlanTotal(plans, secondsTogether(&options, plans))
	}
	return worst
}

// planner makes one job's plan.
type planner struct {
	Options
	config   *configs.Job
	wiring   *job.Wiring
	forecast store.Forecast
}

// run prints the plan, unless it fails.
func (p *planner) run(ctx context.Context) (_ *report.Plan, _ report.Exit, err error) {
	survey := plan.NewSurvey(plan.Options{Now: time.Now(), MinBilledSize: p.MinBilledSize, KeepsAllPaths: p.Console.Verbose && !p.Console.JSON})
	defer survey.Close()
	listener := &listener{ctx: ctx, survey: survey, report: &report.Run{Console: p.Console, Job: p.config.Name, DryRun: true}}
	p.wiring, err = job.Wire(ctx, p.Config, p.config, job.Options{DryRun: true, Forecast: &p.forecast, Observer: listener})
	if err != nil {
		return nil, 0, err
	}
	defer p.wiring.Close()
	listener.tree = p.wiring.Tree

	destination, err := p.findDestination(ctx)
	if err != nil {
		return nil, 0, err
	}
	summary, err := p.dryRun(ctx)
	if err != nil {
		return nil, 0, err
	}
	result := &report.Plan{
		Job: p.config.Name, Source: p.config.From.String(), Destination: p.config.To.String(), Found: destination,
		Counts: summary.Counts, Survey: survey, Load: p.forecast.Load(), Caveats: p.caveats(),
	}
	if err := p.addTime(ctx, result, summary.Ended.Sub(summary.Began)); err != nil {
		return nil, 0, err
	}
	if p.Prices != (plan.Prices{}) {
		result.Cost = new(survey.Cost(&result.Load, p.Prices))
		result.MayHaveMinimum = p.MinBilledSize == 0 && p.config.StorageClass != ""
	}
	return result, report.ExitOf(&summary), result.Print(p.Console)
}

// findDestination lets the dry run go on where there is no bucket yet.
func (p *planner) findDestination(ctx context.Context) (report.Found, error) {
	bucket := p.wiring.DestinationBucket()
	switch {
	case p.Probe && bucket == nil:
		return "", entry.Refusal("--probe measures the way to a bucket, and the destination is a directory", "give --rate")
	case p.AssumeEmpty:
		p.wiring.TakeForEmpty()
		return report.AssumedEmpty, nil
	case bucket == nil:
		return report.Looked, nil
	}
	err := bucket.Check(ctx)
	p.forecast.ForgetRequests() // the run makes its own check
	switch {
	case s3.IsNoBucket(err) && p.Probe:
		return "", entry.WithCure(err, "create the bucket for --probe to write to, or give --rate")
	case s3.IsNoBucket(err):
		p.wiring.TakeForEmpty()
		return report.NoBucket, nil
	case err != nil:
		return "", entry.WithCure(err, entry.CureOf(err)+"; or plan without it, with --assume-empty")
	}
	return report.Looked, nil
}

// dryRun fails unless the whole source has been gone through, since any figure would be too low.
func (p *planner) dryRun(ctx context.Context) (syncer.Summary, error) {
	j, err := p.wiring.Open()
	if err != nil {
		return syncer.Summary{}, err
	}
	stop := p.Console.ShowProgress([]report.Gauge{{Job: p.config.Name, Live: func() *syncer.Live { return j.Live().Run }}})
	defer stop()
	summary := j.Engine.Once(ctx, syncer.Pass{By: state.ByHand})
	return summary, summary.Err
}

// caveats are the settings by which a restore differs from the tree.
func (p *planner) caveats() (caveats []string) {
	if !p.config.From.IsTree() {
		return nil
	}
	if p.wiring.Tree != nil && p.config.Symlinks == localfs.FollowLinks {
		caveats = append(caveats, fmt.Sprintf("links come back as copies of what they lead to (symlinks: %s)", p.config.Symlinks))
	}
	if p.wiring.DestinationBucket() != nil && p.wiring.Catalog() == nil {
		caveats = append(caveats, "hard links come back as separate files, folders without their times, and deleted files too (catalog: false)")
	}
	return caveats
}

// listener gives the dry run's events to the survey. With --json it also names each path that would fail.
type listener struct {
	ctx    context.Context
	survey *plan.Survey
	report *report.Run
	tree   *localfs.Tree
}

func (l *listener) Note(note events.Note) { l.report.Note(note) }

func (l *listener) File(event events.File) {
	l.survey.Add(l.ctx, &event, l.tree)
	if event.Err != nil && l.report.Console.JSON {
		l.report.File(event)
	}
}
