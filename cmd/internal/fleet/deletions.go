package fleet

import (
	"fmt"
	"time"

	"sync-agent/state"
	"sync-agent/syncer/guard"
)

const confirmCommand = "agent-fleet confirm-deletes, which lists them with --dry-run"

// judgeDeletions releases none unless the job is a mirror.
func (r *run) judgeDeletions(now time.Time) guard.Judgement {
	if !r.plan.Mirror {
		return guard.Judgement{}
	}
	deletions := r.total().Deletions
	if r.doubt() == "" && r.mayHavePartOfTree() {
		why := "the fleet is new to this source, which may be an incomplete copy of the tree; if they were deleted, run " + confirmCommand
		return guard.Judgement{Release: guard.ReleaseConfirmed, Held: deletions.Waiting, Why: why}
	}
	deletions.LastDay = max(deletions.LastDay, r.deletedBefore(now).files())
	return r.plan.MaxDeletes.Judge(deletions, r.doubt(), confirmCommand)
}

// mayHavePartOfTree does for a fleet what inherited records do for one machine. A shard trusts the records that
// it takes up, since workers take turns at one source; but those that a fleet first meets may be of another.
func (r *run) mayHavePartOfTree() bool {
	deletions := r.total().Deletions
	isConfirmed := deletions.Confirmed > 0 && !r.isPartlyConfirmed()
	return !r.layout.SourceKnown && deletions.Waiting > 0 && !isConfirmed
}

func (r *run) wouldDelete(now time.Time) bool {
	total := r.total()
	release := r.judgeDeletions(now).Release
	return total.ToDelete && (release == guard.ReleaseAll || release == guard.ReleaseConfirmed && total.Deletions.Confirmed > 0)
}

// doubt says why a file that seems to have left may be needed yet, or is empty. On one machine its inode would
// show which change is its new name. Across shards, any change may be.
func (r *run) doubt() string {
	if blindSpot := r.blindSpot(); blindSpot != "" {
		return blindSpot
	}
	switch total := r.total(); {
	case total.Unlisted != nil:
		return guard.UnlistedDoubt(*total.Unlisted)
	case total.Unstored != nil:
		return fmt.Sprintf("%s is not stored yet, and may be the new name of one of the files; run again once it can be, or exclude it",
			*total.Unstored)
	}
	return ""
}

// deletedBefore is what counts towards the day's cap besides the deletions that wait. A confirmation starts the count anew.
// One that has reached only some shards does not, or it would make room for the others' deletions.
func (r *run) deletedBefore(now time.Time) deletionLog {
	switch confirmed := r.total().Deletions.Confirmed; {
	case r.isPartlyConfirmed():
		return r.layout.Deleted.with(now, confirmed)
	case confirmed > 0:
		return nil
	}
	return r.layout.Deleted.lastDay(now)
}

func (r *run) isPartlyConfirmed() bool {
	var someAre, someAreNot bool
	for shard, found := range r.findings() {
		someAre = someAre || found.Tally.Deletions.Confirmed > 0
		someAreNot = someAreNot || r.layout.Notes[shard].Held && isUnconfirmed(found.Tally.Deletions)
	}
	return someAre && someAreNot
}

func isUnconfirmed(d state.Deletions) bool { return d.Waiting > 0 && d.Confirmed == 0 }

// noteJudgement is for the run's summary, and for the next run.
func (r *run) noteJudgement(now time.Time, judged guard.Judgement) {
	r.held = judged.Held
	r.result.Hold = judged.Why
	if r.doubt() == "" && !r.mayHavePartOfTree() {
		r.layout.SourceKnown = true
	}
	if judged.Release == guard.ReleaseNone {
		return
	}
	r.layout.Deleted = r.deletedBefore(now)
	for shard, found := range r.findings() {
		r.layout.Notes[shard].Held = judged.Release == guard.ReleaseConfirmed && found.Tally.Deletions.Waiting > 0
	}
}
