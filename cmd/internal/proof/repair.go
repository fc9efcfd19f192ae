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

// Repair gathers what a comparison finds wrong, and then mends it.
type Repair struct {
	Wrong *verify.Selection // empty, and of the comparison's source
	// Send has the engine store those paths again.
	Send     func(ctx context.Context, catalogIsWrong bool) error
	Repaired *int64 // gets their number

	options        verify.Options // for the second comparison
	catalogIsWrong atomic.Bool
}

// AddTo returns the options of a comparison that ends with the repair.
func (r *Repair) AddTo(options verify.Options) verify.Options {
	r.options = options
	options.Found = r.found
	options.Mend = r.mend
	return options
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
	send := func(ctx context.Context, catalogIsWrong bool) error {
		return p.send(ctx, opened.Engine, wrong, catalogIsWrong)
	}
	repair := &Repair{Wrong: wrong, Send: send, Repaired: &p.verdict.Repaired}
	return p.compare(ctx, w.Identity, repair.AddTo(options))
}

func (r *Repair) found(finding verify.Finding) error {
	if err := r.options.Found(finding); err != nil {
		return err
	}
	if finding.BlamesCatalog() {
		r.catalogIsWrong.Store(true)
	}
	switch {
	case finding.Result == verify.Extra && finding.BlamesCatalog():
		return r.Wrong.PickExtra(finding.Key)
	case finding.Result == verify.Missing, finding.Result == verify.Different:
		return r.Wrong.Pick(finding.Path)
	}
	return nil
}

// mend leaves in the counts how things stand after it.
func (r *Repair) mend(ctx context.Context, counts *verify.Counts) error {
	if counts.Missing+counts.Different+counts.CatalogFaults == 0 {
		return nil
	}
	if err := r.Send(ctx, r.catalogIsWrong.Load()); err != nil {
		return err
	}
	options := r.options
	options.Source = r.Wrong
	options.Only = r.Wrong
	options.Found = func(finding verify.Finding) error {
		if finding.Result == verify.Same || finding.Restore == verify.LeavesOut {
			finding.Result = report.Repaired
		}
		return r.options.Found(finding)
	}
	after, err := verify.Compare(ctx, options)
	if err == nil {
		*r.Repaired = after.Same + after.Extra - after.ExtraRestored
		counts.Revise(&after)
	}
	return err
}

func (p *pass) send(ctx context.Context, engine *syncer.Engine, wrong *verify.Selection, catalogIsWrong bool) error {
	p.stopProgress()
	told := p.report
	stopProgress := told.Console.ShowProgress([]report.Gauge{{Job: told.Job, Live: engine.Live}})
	defer stopProgress()
	summary := engine.Once(ctx, syncer.Pass{By: state.ByHand, Repair: wrong})
	if summary.Err == nil && catalogIsWrong {
		summary = engine.Once(ctx, syncer.Pass{By: state.ByHand, MendCatalog: true})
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
