package proof

import (
	"context"
	"sync/atomic"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer"
	"sync-agent/syncer/events"
	"sync-agent/syncer/verify"
)

// repair gathers what a comparison finds wrong, and then mends it.
type repair struct {
	pass           *pass
	engine         *syncer.Engine
	options        verify.Options // for the second comparison
	wrong          *verify.Selection
	catalogIsWrong atomic.Bool
}

func (p *pass) compareAndRepair(ctx context.Context, w *job.Wiring, options verify.Options) error {
	wrong, err := verify.NewSelection(w.Source)
	if err != nil {
		return err
	}
	defer wrong.Close()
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
	r := &repair{pass: p, engine: opened.Engine, options: options, wrong: wrong}
	options.Found = r.found
	options.Mend = r.mend
	return p.compare(ctx, w.Identity, options)
}

func (r *repair) found(finding verify.Finding) error {
	if err := r.pass.found(finding); err != nil {
		return err
	}
	if finding.BlamesCatalog() {
		r.catalogIsWrong.Store(true)
	}
	switch {
	case finding.Result == verify.Extra && finding.BlamesCatalog():
		return r.wrong.PickExtra(finding.Key)
	case finding.Result == verify.Missing, finding.Result == verify.Different:
		return r.wrong.Pick(finding.Path)
	}
	return nil
}

// mend leaves in the counts how things stand after it.
func (r *repair) mend(ctx context.Context, counts *verify.Counts) error {
	if counts.Missing+counts.Different+counts.CatalogFaults == 0 {
		return nil
	}
	r.pass.stopProgress()
	if err := r.send(ctx); err != nil {
		return err
	}
	options := r.options
	options.Source = r.wrong
	options.Only = r.wrong
	options.Found = func(finding verify.Finding) error {
		if finding.Result == verify.Same || finding.Restore == verify.LeavesOut {
			finding.Result = report.Repaired
		}
		return r.pass.found(finding)
	}
	after, err := verify.Compare(ctx, options)
	if err == nil {
		r.pass.verdict.Repaired = after.Same + after.Extra - after.ExtraRestored
		counts.Revise(&after)
	}
	return err
}

func (r *repair) send(ctx context.Context) error {
	told := r.pass.report
	stopProgress := told.Console.ShowProgress([]report.Gauge{{Job: told.Job, Live: r.engine.Live}})
	defer stopProgress()
	summary := r.engine.Once(ctx, syncer.Pass{By: state.ByHand, Repair: r.wrong})
	if summary.Err == nil && r.catalogIsWrong.Load() {
		summary = r.engine.Once(ctx, syncer.Pass{By: state.ByHand, MendCatalog: true})
	}
	return summary.Err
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
