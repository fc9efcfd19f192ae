// Package proof verifies each of a config's jobs in turn, and repairs it if asked.
//
// A repair has no way of its own to the destination: it is one run of the engine
// over the paths found wrong, which are then compared again. A catalog that is
// wrong takes a run over the whole source besides, since only that can tell what has left.
package proof

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/configs"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer"
	"sync-agent/syncer/events"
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
		saved, err = report.NewDraft(options.Report)
		if err != nil {
			return err
		}
		defer saved.Discard()
		options.Config.AddOwnPaths(options.Report, saved.Temporary())
	}
	var code report.Exit
	for i := 0; i < len(options.Config.Jobs) && ctx.Err() == nil; i++ {
		config := options.Config.Jobs[i]
		told := &report.Verification{Console: options.Console, Saved: saved, Job: config.Name}
		p := &pass{options: options, config: &config, report: told}
		code = report.Worst(code, p.run(ctx))
	}
	if ctx.Err() != nil {
		return report.Interrupted
	}
	if saved != nil {
		if err := saved.Keep(); err != nil {
			return err
		}
	}
	return code.Err()
}

// pass is one job's part.
type pass struct {
	options Options
	config  *configs.Job
	report  *report.Verification
	verdict report.Verdict
	started bool

	// Only for a repair:
	wrong          *verify.Selection
	catalogIsWrong atomic.Bool
}

func (p *pass) run(ctx context.Context) report.Exit {
	p.verdict = report.Verdict{
		Source:      p.config.From.String(),
		Destination: p.config.To.String(),
		Began:       time.Now().UTC(),
		Deep:        p.options.Deep,
	}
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
	counts := &verdict.Counts
	err := end.Err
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
	w, err := job.Wire(ctx, p.options.Config, p.config, job.Options{Observer: failures{p.report}})
	if err != nil {
		return err
	}
	defer w.Close()
	if err := w.CheckEnds(ctx); err != nil {
		return err
	}
	options := verify.Options{
		Source:      w.Source,
		Destination: w.Destination,
		Filter:      w.Filter,
		MinAge:      w.Rules.MinAge,
		Budget:      w.Pacing.Budget,
		Deep:        p.options.Deep,
		Inspect:     w.InspectCatalog,
		Found:       p.found,
		Warn:        p.report.Warn,
	}
	if p.options.Repair {
		return p.compareAndRepair(ctx, w, options)
	}
	w.NoteLiveRead()
	options.Index, err = state.OpenReader(w.StateDir())
	if err == nil {
		defer options.Index.Close()
	} else if !errors.Is(err, state.ErrNoState) {
		p.options.Console.Logf("%s: going on without the record: %v", entry.Printable(p.config.Name), err)
	}
	return p.compare(ctx, options)
}

func (p *pass) compare(ctx context.Context, options verify.Options) (err error) {
	p.started = true
	stopProgress := p.report.ShowProgress()
	defer stopProgress()
	p.verdict.Counts, err = verify.Compare(ctx, options)
	return err
}

func (p *pass) compareAndRepair(ctx context.Context, w *job.Wiring, options verify.Options) (err error) {
	p.wrong, err = verify.NewSelection(w.Source)
	if err != nil {
		return err
	}
	defer p.wrong.Close()
	// The lock is taken now, so that hours of comparing do not end in a refusal.
	opened, err := w.Open()
	if err != nil {
		return err
	}
	// One snapshot serves both comparisons and the repair between them.
	release, err := opened.Snapshots.Take(ctx)
	if err != nil {
		return err
	}
	defer release()
	options.Index = opened.State.Reader
	if err := p.compare(ctx, options); err != nil {
		return err
	}
	if p.verdict.Missing+p.verdict.Different+p.verdict.CatalogFaults == 0 {
		return nil
	}
	return p.repair(ctx, opened.Engine, options)
}

func (p *pass) found(finding verify.Finding) error {
	p.report.Found(&finding)
	if !p.options.Repair {
		return nil
	}
	if finding.BlamesCatalog() {
		p.catalogIsWrong.Store(true)
	}
	switch {
	case finding.Result == verify.Extra && finding.BlamesCatalog():
		return p.wrong.PickExtra(finding.Key)
	case finding.Result == verify.Missing, finding.Result == verify.Different:
		return p.wrong.Pick(finding.Path)
	}
	return nil
}

// repair leaves in the verdict how things stand after it.
func (p *pass) repair(ctx context.Context, engine *syncer.Engine, options verify.Options) error {
	stopProgress := p.options.Console.ShowProgress([]report.Gauge{{Job: p.config.Name, Live: engine.Live}})
	summary := engine.Once(ctx, syncer.Pass{By: state.ByHand, Repair: p.wrong})
	if summary.Err == nil && p.catalogIsWrong.Load() {
		summary = engine.Once(ctx, syncer.Pass{By: state.ByHand, MendCatalog: true})
	}
	stopProgress()
	if summary.Err != nil {
		return summary.Err
	}
	options.Source = p.wrong
	options.Only = p.wrong
	options.Found = func(finding verify.Finding) error {
		if finding.Result == verify.Same || finding.Restore == verify.LeavesOut {
			finding.Result = report.Repaired
		}
		p.report.Found(&finding)
		return nil
	}
	after, err := verify.Compare(ctx, options)
	if err == nil {
		p.verdict.Repaired = after.Same + after.Extra - after.ExtraRestored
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
