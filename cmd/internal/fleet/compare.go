package fleet

import (
	"context"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/report"
	"sync-agent/state"
	"sync-agent/syncer/verify"
)

// compare prints every finding here, since the run has room only for some.
func (s *shard) compare(ctx context.Context, wiring *job.Wiring) error {
	if err := wiring.CheckEnds(ctx); err != nil {
		return err
	}
	index, err := state.OpenReader(wiring.StateDir())
	if err == nil { // it only spares requests
		defer index.Close()
	}
	printer := &report.Verification{Console: s.worker.log.Console, Job: s.worker.config.Name}
	stopProgress := printer.ShowProgress()
	defer stopProgress()
	s.outcome.Started = true
	options := wiring.Comparison()
	options.Index = index
	options.Deep = s.task.Order.Deep
	options.Warn = printer.Warn
	options.Found = func(f verify.Finding) error {
		printer.Found(&f)
		if report.Noteworthy(&f) {
			s.addProblem(problem{Path: f.Path, Size: f.Size, Result: f.Result, Restore: f.Restore, Fault: faultOf(f.Err)})
		}
		return nil
	}
	s.outcome.Compared, err = verify.Compare(ctx, options)
	_ = s.worker.log.Console.Flush() // the run's own report does not depend on it
	if err == nil && s.outcome.Compared.Found == 0 {
		return s.checkEmpty(index)
	}
	return err
}
