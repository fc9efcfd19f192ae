package proof

import (
	"context"
	"encoding/hex"
	"errors"
	"sync"
	"time"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/configs"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/verify"
)

// pass is one job's part.
type pass struct {
	command *command
	config  *configs.Job
	report  *report.Verification
	verdict report.Verdict
	started bool
	// restored is nil unless the manifest's names must be asked of a restore.
	restored *restoredFiles
	// stopProgress may be called more than once.
	stopProgress func()
}

func (c *command) newPass(config *configs.Job) *pass {
	return &pass{
		command: c,
		config:  config,
		report:  &report.Verification{Console: c.options.Console, Saved: c.saved, Job: config.Name},
		verdict: report.Verdict{
			Source:      config.From.String(),
			Destination: config.To.String(),
			Began:       time.Now().UTC(),
			Deep:        c.options.Deep,
		},
	}
}

func (p *pass) run(ctx context.Context) Ending {
	err := p.verify(ctx)
	return Ending{Mirror: p.config.Deletes == configs.Mirror, Started: p.started, Err: err}
}

func (p *pass) verify(ctx context.Context) error {
	given := &p.command.options
	w, err := job.Wire(ctx, given.Config, p.config, job.Options{Observer: failures{p.report}})
	if err != nil {
		return err
	}
	defer w.Close()
	if err := w.CheckEnds(ctx); err != nil {
		return err
	}
	p.verdict.Circumstances = circumstancesOf(w, given.Version)
	if p.command.manifest == nil || p.config.From.IsTree() || p.config.To.Kind != configs.Bucket {
		return p.verifyWired(ctx, w)
	}
	p.restored, err = newRestoredFiles(w.RestoreOfDestination(), p.command.manifest)
	if err != nil {
		return err
	}
	defer p.restored.close()
	if err := p.verifyWired(ctx, w); err != nil || p.verdict.Faults() > 0 {
		return err
	}
	return p.restored.passOn(ctx)
}

func (p *pass) verifyWired(ctx context.Context, w *job.Wiring) (err error) {
	given := &p.command.options
	options := w.Comparison()
	options.Deep = given.Deep
	options.Evidence = given.Report != "" || given.Manifest != ""
	options.Found = p.found
	options.Warn = p.report.Warn
	if given.Repair {
		return p.compareAndRepair(ctx, w, options)
	}
	w.NoteLiveRead()
	options.Index, err = state.OpenReader(w.StateDir())
	if err == nil {
		defer options.Index.Close()
	} else if !errors.Is(err, state.ErrNoState) {
		given.Console.Logf("%s: going on without the record: %v", entry.Printable(p.config.Name), err)
	}
	return p.compare(ctx, w.Identity, options)
}

func (p *pass) compare(ctx context.Context, identity state.Identity, options verify.Options) (err error) {
	p.started = true
	if options.Deep {
		var closeJournal func(finished bool)
		options.Journal, closeJournal = p.command.journals.open(identity, p.report.Warn)
		defer func() { closeJournal(err == nil) }()
	}
	options.Progress = &verify.Progress{}
	gauge := p.report.Gauge(options.Progress, p.verdict.Began)
	p.stopProgress = sync.OnceFunc(p.report.Console.ShowProgress([]report.Gauge{gauge}))
	defer p.stopProgress()
	p.verdict.Counts, err = verify.Compare(ctx, options)
	return err
}

func (p *pass) found(finding verify.Finding) error {
	p.report.Found(&finding)
	isProven := finding.Result == verify.Same || finding.Result == report.Repaired
	if p.command.manifest == nil || !isProven {
		return nil
	}
	sum := hex.EncodeToString(finding.Evidence.SHA256)
	if p.restored != nil {
		return p.restored.add(finding.Key, finding.Evidence.Restored, sum)
	}
	return p.command.manifest.add(finding.Evidence.Restored, sum)
}
