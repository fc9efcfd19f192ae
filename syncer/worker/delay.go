package worker

import (
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/reconcile"
)

// The waits that Decide does not foresee.
var (
	unsteady   = reconcile.Step{Reason: reconcile.ReasonUnsteady}
	unanswered = reconcile.Step{Reason: reconcile.ReasonUnanswered}
	thawing    = reconcile.Step{Reason: reconcile.ReasonThawing, Allowance: 48 * time.Hour}
)

// explainDelay leaves in the row why it waits, and from when that is too long.
func (w *work) explainDelay(step reconcile.Step) {
	limit := w.run.OverdueAfter
	overdue := w.row.Since.Add(max(limit, step.Allowance+limit/4))
	if !w.run.Schedule.Continuous && overdue.After(time.Now()) {
		overdue = time.Time{} // only the next run can tell, whenever that is
	}
	w.outcome.Delay = entry.Delay{Reason: string(step.Reason), Backoff: step.Backoff, Overdue: overdue}
}

// takeCompanionsAlong is for a task that is done. One that was itself taken along takes none, or they would never rest.
func (w *work) takeCompanionsAlong() {
	row := w.row
	hasChanged := w.event.Status == entry.OK || w.result.Effect == entry.Left
	mayHaveBusyOnes := row.Record != nil || row.Path.IsDatabaseLog()
	if hasChanged && mayHaveBusyOnes && !row.Path.IsDir() && row.Urgency != entry.RelatedChange {
		w.outcome.Companions = row.Path.Companions()
	}
}
