package syncer

import (
	"time"

	"sync-agent/state"
	"sync-agent/syncer/events"
)

// DeleteCap is how many deletions a day may have without confirmation: a share of
// the destination's files, or a number of them.
type DeleteCap struct {
	Percent float64
	Files   int64
}

// alwaysFew deletions need no confirmation, unless they would leave nothing.
const alwaysFew = 100

// Holds judges all the waiting deletions together, before any is made.
func (c DeleteCap) Holds(d state.Deletions) bool {
	day := d.Waiting + d.LastDay
	limit := c.Files + int64(c.Percent/100*float64(d.Files+d.LastDay))
	return d.Waiting > 0 && (day > limit && day > alwaysFew || d.Waiting == d.Files)
}

// releaseDeletions queues the deletions that are confirmed, or old enough and not held.
func (r *run) releaseDeletions(delay time.Duration) error {
	if !r.Mirror {
		return nil
	}
	now := time.Now()
	deletions, err := r.State.Deletions(now)
	if err != nil {
		return err
	}
	until, held := deletions.Confirmed, int64(0)
	if r.MaxDeletes.Holds(deletions) {
		held = deletions.Waiting
	} else if now.Add(-delay).After(until) {
		until = now.Add(-delay)
	}
	if before := r.tally.holdDeletes(held); before == 0 && held > 0 {
		r.note(events.Trouble, "%d deletions are held, as they pass maxDeletes or would empty the destination; if they are meant, run agent confirm-deletes", held)
	} else if before > 0 && held == 0 {
		r.note(events.Recovery, "no deletions are held any more")
	}
	if deletions.Unsettled {
		return nil
	}
	queued, err := r.State.QueueRemovals(until)
	if queued > 0 {
		r.dispatcher.wake()
	}
	return err
}
