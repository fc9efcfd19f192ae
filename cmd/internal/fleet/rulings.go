package fleet

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/workflow"

	"sync-agent/cmd/internal/report"
	"sync-agent/state/entry"
	"sync-agent/syncer"
	"sync-agent/syncer/guard"
)

// A shard's pass stores what is new, and leaves all that destroys or hides anything waiting. The run adds up the
// shards' tallies, applies package guard's rules to the sum, and has the shards carry the rulings out in further rounds.

// secondPasses allows for a shard that changes its worker in one, and so finds its departures anew.
const secondPasses = 2

// sync has the order of a one-off run on one machine: new files, then old ones, then what has left, then folders' times.
func (r *run) sync(ctx workflow.Context) {
	r.store(ctx, firstPass)
	for range secondPasses {
		r.goneBy = r.tallyTimes()
		if len(r.shards) == 1 || !r.wouldDelete(workflow.Now(ctx)) {
			break
		}
		// A file may have been moved into a shard after that one's scan, and out of another before its scan.
		r.store(ctx, secondPass)
		if noneHasMoved := len(r.goneBy) == len(r.shards); noneHasMoved {
			break
		}
	}
	r.callWitnesses(ctx)
	r.ruleOnDepartures(ctx)
	r.rule(ctx, func(shard int, found *findings) guard.Ruling {
		// A folder's own record comes before all that is in it, so the last shard's hold nothing of another.
		return guard.Ruling{FolderTimes: found.HasFolders && shard < len(r.shards)-1}
	})
}

// store is all that comes before departures.
func (r *run) store(ctx workflow.Context, pass round) {
	r.passAll(ctx, pass)
	r.ruleOnOverwrites(ctx)
	r.claimOrphans(ctx)
}

// rule is a round of the shards that have got to their ends so far, and for which there is anything to do.
func (r *run) rule(ctx workflow.Context, rulingFor func(shard int, found *findings) guard.Ruling) {
	var tasks []task
	for shard, found := range r.findings() {
		if ruling := rulingFor(shard, found); ruling != (guard.Ruling{}) {
			t := r.layout.task(r.result.Order, shard)
			t.Round = ruled
			t.Ruling = ruling
			tasks = append(tasks, t)
		}
	}
	r.runRound(ctx, tasks)
}

// total leaves out the shards that have not got to their ends.
func (r *run) total() (total guard.Tally) {
	for _, found := range r.findings() {
		total.Add(&found.Tally)
	}
	return total
}

func (r *run) tallyTimes() map[int]time.Time {
	times := map[int]time.Time{}
	for shard, found := range r.findings() {
		times[shard] = found.At
	}
	return times
}

func (r *run) ruleOnOverwrites(ctx workflow.Context) {
	total := r.total().Overwrites
	if total.Waiting == 0 {
		return
	}
	verdict := r.plan.MaxOverwrites.Judge(total)
	r.rule(ctx, func(_ int, found *findings) guard.Ruling {
		own := found.Tally.Overwrites
		// A burst may have begun in an earlier run, and in another shard.
		hasPartInIt := verdict == guard.PastCap && own.LastDay > 0
		if own.Waiting > 0 || hasPartInIt {
			return guard.Ruling{Overwrites: verdict}
		}
		return guard.Ruling{}
	})
}

// claimOrphans is for a mirror's new states, which have no records of the files that left before their time.
func (r *run) claimOrphans(ctx workflow.Context) {
	if !r.plan.Mirror {
		return
	}
	mayClaim := func(found *findings) bool { return found.Tally.Unstored == nil && found.Tally.Unlisted == nil }
	r.rule(ctx, func(shard int, found *findings) guard.Ruling {
		switch notes := r.layout.Notes[shard]; {
		case notes.Claimed, !found.HasUnrecorded, !mayClaim(found):
			return guard.Ruling{}
		case notes.Lost:
			return guard.Ruling{Claim: guard.ClaimLost}
		}
		return guard.Ruling{Claim: guard.ClaimMarked}
	})
	for shard, found := range r.findings() {
		if mayClaim(found) && ctx.Err() == nil {
			r.layout.Notes[shard].Claimed = true
			r.layout.Notes[shard].Lost = false
		}
	}
}

// ruleOnDepartures tells the catalog of what has left, and has a mirror delete it.
func (r *run) ruleOnDepartures(ctx workflow.Context) {
	if ctx.Err() != nil { // rounds have been left out, so the tallies prove nothing
		return
	}
	judged := r.judgeDeletions(workflow.Now(ctx))
	r.noteJudgement(workflow.Now(ctx), judged)
	if !r.clearAnnouncement(ctx) {
		return
	}
	isMass := !r.plan.Archive && r.plan.MaxDeletes.IsMassDeparture(r.total().Departures)
	before := r.total().Deletions.LastDay
	r.rule(ctx, func(shard int, found *findings) guard.Ruling {
		ruling := guard.Ruling{Announce: found.Tally.ToAnnounce, MassDeparture: isMass && found.Tally.Departures.Unmarked}
		if found.Tally.ToDelete && (judged.Release == guard.ReleaseAll || found.Tally.Deletions.Confirmed > 0) {
			ruling.Deletions = judged.Release
		}
		if ruling == (guard.Ruling{}) {
			return ruling
		}
		goneBy, stayed := r.goneBy[shard]
		if !stayed {
			r.result.add(&outcome{Exit: report.Incomplete, Faults: []fault{movedLate}})
			return guard.Ruling{}
		}
		ruling.GoneBy = goneBy
		return ruling
	})
	r.layout.Deleted = r.layout.Deleted.with(workflow.Now(ctx), r.total().Deletions.LastDay-before)
}

// clearAnnouncement reports whether a restore may leave the departed files out. A mirror's stay in it for as long as
// their deletion is in doubt. Other jobs have no hold to show, so their catalogs name what is not stored instead.
func (r *run) clearAnnouncement(ctx workflow.Context) bool {
	if r.plan.Mirror {
		return r.doubt() == "" && r.layout.SourceKnown
	}
	if r.blindSpot() == "" && r.total().ToAnnounce {
		r.rule(ctx, func(_ int, found *findings) guard.Ruling {
			return guard.Ruling{NameUnstored: found.Tally.Unstored != nil}
		})
	}
	return r.blindSpot() == ""
}

var movedLate = fault{Cause: "a shard has changed its worker between its last two scans, so its deletions wait", Cure: "run again"}

// blindSpot says why the run cannot tell what has left the source, or is empty.
func (r *run) blindSpot() string {
	for shard := range r.shards {
		if r.shards[shard].total.Findings == nil {
			return fmt.Sprintf("shard %d has not got to its end, and the files may have been moved there; mend that, and run again", shard+1)
		}
	}
	return r.disagreement
}

// alarmsOf words a fleet's holds and mass changes. Only a restore reads all the shards' logs, and so can name the last good moment.
func alarmsOf(counts *entry.Counts, hold string) (alarms []string) {
	if counts.DeletesHeld > 0 {
		alarms = append(alarms, fmt.Sprintf("%d deletions are held, as %s", counts.DeletesHeld, hold))
	}
	if counts.OverwritesHeld > 0 {
		brake := syncer.Brake{Held: counts.OverwritesHeld}
		alarms = append(alarms, brake.DescribeHold())
	}
	if counts.IsAlarming() {
		alarms = append(alarms, fmt.Sprintf("a mass change has deleted %s and overwritten %s; agent restore names the last good moment; "+
			"if it was meant, run agent-fleet confirm-deletes, or agent confirm-overwrites on each worker",
			report.Files(counts.MassDeleted), report.Files(counts.MassOverwritten)))
	}
	return alarms
}
