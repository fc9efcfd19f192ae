package fleet

import (
	"context"

	"sync-agent/cmd/internal/job"
	"sync-agent/cmd/internal/proof"
	"sync-agent/cmd/internal/report"
	"sync-agent/state"
	"sync-agent/syncer"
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
	extras := extraSample{worker: s.worker.id}
	options.Found = func(f verify.Finding) error {
		printer.Found(&f)
		if f.Result == verify.Extra {
			extras.offer(f.Path)
		}
		if report.Noteworthy(&f) {
			s.addProblem(problem{Path: f.Path, Size: f.Size, Result: f.Result, Restore: f.Restore, Fault: faultOf(f.Err)})
		}
		return nil
	}
	if s.task.Order.Repair {
		s.outcome.Compared, err = s.compareAndRepair(ctx, wiring, options)
	} else {
		s.outcome.Compared, err = verify.Compare(ctx, options)
	}
	_ = s.worker.log.Console.Flush() // the run's own report does not depend on it
	if err == nil && s.outcome.Compared.Found == 0 {
		err = s.checkEmpty(index)
	}
	if err == nil {
		s.outcome.Worker = s.worker.id
		s.outcome.Findings = &findings{Departed: extras.departures}
	}
	return err
}

// compareAndRepair makes no pass over the shard for the sake of a wrong catalog. The shard's review writes a
// damaged one anew, and only a run can weigh the departures that it lacks.
func (s *shard) compareAndRepair(ctx context.Context, wiring *job.Wiring, options verify.Options) (verify.Counts, error) {
	wrong, err := verify.NewSelection(wiring.Source)
	if err != nil {
		return verify.Counts{}, err
	}
	defer wrong.Close()
	opened, err := s.open(wiring)
	if err != nil {
		return verify.Counts{}, err
	}
	options.Index = opened.State.Reader
	send := func(ctx context.Context, _ bool) error {
		return opened.Engine.Once(ctx, syncer.Pass{By: state.ByHand, Repair: wrong}).Err
	}
	repair := &proof.Repair{Wrong: wrong, Send: send, Repaired: &s.outcome.Repaired}
	return verify.Compare(ctx, repair.AddTo(options))
}
