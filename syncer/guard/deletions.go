package guard

import (
	"fmt"
	"sync/atomic"
	"time"

	"sync-agent/state"
	"sync-agent/syncer/events"
)

// DeleteCap is for deletions. Even a few need confirmation if they would leave nothing.
type DeleteCap Cap

// Holds judges all the waiting deletions together, before any is made.
func (c DeleteCap) Holds(d state.Deletions) bool {
	tooMany := Cap(c).isPassed(d.Waiting+d.LastDay, d.Files+d.LastDay)
	leavesNothing := d.Waiting == d.Files
	return d.Waiting > 0 && (tooMany || leavesNothing)
}

// Deletions lets a mirror's deletions into the queue. No object is deleted for its path's absence in any other way.
type Deletions struct {
	State   *state.DB
	Source  *Source
	Tracker *events.Tracker
	Cap     DeleteCap

	held atomic.Bool
}

// AreHeld reports whether the last Release held any back, those of folders included.
func (g *Deletions) AreHeld() bool { return g.held.Load() }

// Release queues the deletion of what has been gone for the delay, or is confirmed, unless that is held.
// Paths that went after scannedUntil stay: a scan that is under way may yet find them elsewhere.
func (g *Deletions) Release(delay time.Duration, scannedUntil time.Time) error {
	now := time.Now()
	deletions, err := g.State.Deletions(now)
	if err != nil {
		return err
	}
	unlisted, err := g.Source.Unlisted()
	if err != nil {
		return err
	}
	// Any file that seems to have left may have been moved there. No confirmation covers that.
	if unlisted != nil {
		why := fmt.Sprintf("%s cannot be listed, and the files may have been moved there; make it readable, or exclude it", *unlisted)
		if g.Source.Away(*unlisted) != nil {
			why = fmt.Sprintf("the file system at %s is away, and the files may have been moved there; put it back", *unlisted)
		}
		g.Tracker.HoldDeletions(deletions.Waiting+deletions.Confirmed, why)
		g.held.Store(true)
		return nil
	}

	var held int64
	if g.Cap.Holds(deletions) {
		held = deletions.Waiting
	}
	if held > 0 || deletions.Inherited == 0 {
		g.Tracker.HoldDeletions(held, "they pass maxDeletes or would empty the destination; if they are meant, run agent confirm-deletes")
	} else {
		g.Tracker.HoldDeletions(deletions.Inherited, "only a catalog tells of these files, and this may be an incomplete copy of its tree; "+
			"if they were deleted, run agent confirm-deletes")
	}
	g.held.Store(held+deletions.Inherited > 0)
	if deletions.Unsettled {
		return nil
	}
	if err := g.State.QueueConfirmedRemovals(scannedUntil); err != nil || held > 0 {
		return err
	}
	if due := now.Add(-delay); due.Before(scannedUntil) {
		return g.State.QueueRemovals(due)
	}
	return g.State.QueueRemovals(scannedUntil)
}
