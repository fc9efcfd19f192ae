// Package proof verifies each of a config's jobs in turn, and repairs it if asked.
//
// A repair has no way of its own to the destination: it is one run of the engine
// over the paths found wrong, which are then compared again.
package proof

import (
	"cmp"
	"context"
	"errors"
	"time"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/configs"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer"
	"sync-agent/syncer/events"
	"sync-agent/syncer/transfer"
	"sync-agent/syncer/verify"
)

type Options struct {
	Console *report.Console
	Config  *configs.Config
	Deep    bool
	Repair  bool
	Report  string // a file, or empty
}

func Run(ctx context.Context, options Options) (err error) {
	job.TuneCollector(options.Config, true)
	var saved *report.Draft
	if options.Report != "" {
		if saved, err = report.NewDraft(options.Report); err != nil {
			return err
		}
		defer saved.Discard()
		options.Config.AddOwnPaths(options.Report, saved.Temporary())
	}
	var code report.Exit
	for i := 0; i < len(options.Config.Jobs) && ctx.Err() == nil; i++ {
		config := options.Config.Jobs[i]
		p := &pass{Options: options, config: &config, report: &report.Verification{Console: options.Console, Saved: saved, Job: config.Name}}
		code = report.Worst(code, p.run(ctx))
	}
	if ctx.Err() != nil {
		return report.Interrupted
	}
	if saved != nil {
		err = saved.Keep()
	}
	return cmp.Or(err, code.Err())
}

// pass is one job's part.
type pass struct {
	Options
	config  *configs.Job
	report  *report.Verification
	verdict report.Verdict
	started bool

	// For a repair.
	engine *syncer.Engine
	wrong  *verify.Selection
}

func (p *pass) run(ctx context.Context) report.Exit {
	p.verdict = report.Verdict{Source: p.config.From.String(), Destination: p.config.To.String(), Began: time.Now().UTC(), Deep: p.Deep}
	mirror := p.config.Deletes == configs.Mirror
	err := p.verify(ctx)
	return Conclude(p.report, p.verdict, Ending{Mirror: mirror, Started: p.started, Err: err})
}

// Ending is what decides a verdict besides its counts.
type Ending struct {
	Mirror  bool
	Started bool
	Err     error
}

// Conclude judges a comparison and tells the outcome.
func Conclude(to *report.Verification, verdict report.Verdict, end Ending) report.Exit {
	counts, err := &verdict.Counts, end.Err
	if err == nil && counts.Found == counts.Excluded && counts.Extra > 0 {
		err = entry.Refusal("the source has no files, and the destination has", "check the source's path, and that it is mounted")
	}
	// A job that keeps what was deleted has extra objects by design.
	verdict.Verified = err == nil && counts.Faults() == 0 && (counts.Extra == 0 || !end.Mirror)
	if end.Started {
		to.Summarize(verdict, err)
	} else {
		to.Refuse(err)
	}
	switch {
	case verdict.Verified:
		return report.Done
	case !end.Started, errors.Is(err, state.ErrState):
		return report.CouldNotRun
	}
	return report.Incomplete
}

func (p *pass) verify(ctx context.Context) error {
	if p.Repair {
		p.config.Resend, p.config.Deletes = true, configs.Keep
		// Damage at the destination is newer than the source, and so looks like another's work.
		if p.config.Overwrite == transfer.Safe {
			p.config.Overwrite = transfer.Always
		}
	}
	w, err := job.Wire(ctx, p.Config, p.config, job.Options{Observer: failures{p.report}})
	if err != nil {
		return err
	}
	defer w.Close()
	if err := w.CheckEnds(ctx); err != nil {
		return err
	}
	options := verify.Options{
		Source: w.Source, Destination: w.Destination, Filter: w.Filter, MinAge: w.Rules.MinAge,
		Budget: w.Budget, Deep: p.Deep, Found: p.found,
	}
	if p.Repair {
		if p.wrong, err = verify.NewSelection(w.Source); err != nil {
			return err
		}
		defer p.wrong.Close()
		// The lock is taken now, so that hours of comparing do not end in a refusal.
		w.Source = p.wrong
		opened, err := w.Open()
		if w.Source = options.Source; err != nil {
			return err
		}
		p.engine, options.Index = opened.Engine, opened.Engine.State.Reader
	} else if options.Index, err = state.OpenReader(w.StateDir()); err == nil {
		defer options.Index.Close()
	} else if !errors.Is(err, state.ErrNoState) {
		p.Console.Logf("%s: going on without the record: %v", entry.Printable(p.config.Name), err)
	}
	p.started = true
	stop := p.report.ShowProgress()
	p.verdict.Counts, err = verify.Compare(ctx, options)
	if stop(); err != nil || !p.Repair || p.verdict.Missing+p.verdict.Different == 0 {
		return err
	}
	return p.repair(ctx, options)
}

func (p *pass) found(finding verify.Finding) error {
	p.report.Found(&finding)
	if p.Repair && (finding.Result == verify.Missing || finding.Result == verify.Different) {
		return p.wrong.Pick(finding.Path)
	}
	return nil
}

// repair leaves in the verdict how things stand after it.
func (p *pass) repair(ctx context.Context, options verify.Options) error {
	stop := p.Console.ShowProgress([]report.Gauge{{Job: p.config.Name, Live: p.engine.Live}})
	summary := p.engine.Once(ctx, state.ByHand)
	if stop(); summary.Err != nil {
		return summary.Err
	}
	options.Source, options.Partial = p.wrong, true
	options.Found = func(finding verify.Finding) error {
		if finding.Result == verify.Same {
			finding.Result = report.Repaired
		}
		p.report.Found(&finding)
		return nil
	}
	after, err := verify.Compare(ctx, options)
	if err == nil {
		p.verdict.Repaired = after.Same
		p.verdict.Revise(&after)
	}
	return err
}

// failures passes on the engine's troubles. What came of each path, the second comparison tells.
type failures struct{ report *report.Verification }

func (f failures) File(event events.File) {
	if event.Err != nil {
		f.report.Console.Logf("could not repair %s: %s", event.Path, entry.Explain(event.Err))
	} else if event.Detail == events.Kept {
		f.report.Console.Logf("could not repair %s: the overwrite policy keeps what is there", event.Path)
	}
}

func (f failures) Note(note events.Note) {
	f.report.Console.Logf("%s: %s", entry.Printable(f.report.Job), note.Text)
}
