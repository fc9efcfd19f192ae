package fleet

import (
	"cmp"
	"fmt"
	"slices"

	"sync-agent/cmd/internal/proof"
	"sync-agent/cmd/internal/report"
	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer"
	"sync-agent/syncer/events"
	"sync-agent/syncer/verify"
)

// err is why the run did not get to its end. It is the last of the faults, if there are any.
func (r *result) err() error {
	if r.Exit == report.Interrupted {
		return report.ErrInterrupted
	}
	if len(r.Faults) > 0 {
		return r.Faults[len(r.Faults)-1].err()
	}
	return nil
}

// summary is the run as if one engine had made it.
func (r *result) summary() *syncer.Summary {
	s := &syncer.Summary{
		Run:     state.Run{StartedBy: state.ByHand, Began: r.Began, Ended: r.Ended, Counts: r.Counts},
		Started: r.Started,
		Alarms:  alarmsOf(&r.Counts, r.Hold),
		Err:     r.err(),
	}
	if r.Order.Scheduled {
		s.StartedBy = state.BySchedule
	}
	if s.Err != nil {
		s.Error = entry.Explain(s.Err)
	}
	return s
}

func (r *result) verdict() (report.Verdict, proof.Ending) {
	verdict := report.Verdict{
		Source:      r.Source,
		Destination: r.Destination,
		Began:       r.Began,
		Deep:        r.Order.Deep,
		Counts:      r.Compared,
		Repaired:    r.Repaired,
	}
	return verdict, proof.Ending{Mirror: r.Mirror, Started: r.Started, Err: r.err()}
}

// exit adds, to the shards' codes, what only the totals show.
func (r *result) exit() report.Exit {
	if r.Order.Action == Sync {
		return report.Worst(r.Exit, report.ExitOf(r.summary()))
	}
	verdict, ending := r.verdict()
	return report.Worst(r.Exit, ending.Exit(&verdict.Counts))
}

// print prints what agent sync --once, or agent verify, would have.
func (r *result) print(console *report.Console) report.Exit {
	job := r.Order.Job
	for i := range len(r.Faults) - 1 {
		console.Error(job, r.Faults[i].err())
	}
	if unlisted := r.Problems.Unlisted; unlisted > 0 {
		console.Logf("%s: %d more paths are listed only by the workers", entry.Printable(job), unlisted)
	}
	// A path that was wrong is listed before its repair.
	slices.SortStableFunc(r.Problems.Listed, func(a, b problem) int { return cmp.Compare(a.Path, b.Path) })
	if r.Order.Action == Verify {
		return r.printVerdict(&report.Verification{Console: console, Job: job})
	}
	printer := &report.Run{Console: console, Job: job}
	for _, p := range r.Problems.Listed {
		printer.File(events.File{Path: p.Path, Size: p.Size, Status: p.Status, Err: p.Fault.err()})
	}
	summary := r.summary()
	for _, alarm := range summary.Alarms {
		printer.Note(events.Note{Kind: events.Trouble, Text: alarm})
	}
	printer.Summarize(summary)
	return r.Exit
}

func (r *result) printVerdict(printer *report.Verification) report.Exit {
	for _, p := range r.Problems.Listed {
		if p.Status != "" { // from a repair's engine
			printer.Warn(fmt.Errorf("could not repair %s: %w", p.Path, p.Fault.err()))
			continue
		}
		printer.Found(&verify.Finding{Path: p.Path, Size: p.Size, Result: p.Result, Restore: p.Restore, Err: p.Fault.err()})
	}
	if r.Order.Repair && r.Compared.CatalogFaults > 0 {
		printer.Warn(entry.Refusal("the catalog is still wrong, and only a pass over all the shards can tell what has left", "run agent-fleet run"))
	}
	verdict, ending := r.verdict()
	return report.Worst(r.Exit, proof.Conclude(printer, verdict, ending))
}
