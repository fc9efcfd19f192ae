package guard

import (
	"fmt"
	"sync/atomic"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
)

// DeleteCap is for deletions. Even a few need confirmation if they would leave nothing.
type DeleteCap Cap

// Holds judges all the waiting deletions together, before any is made.
func (c DeleteCap) Holds(d state.Deletions) bool {
	files := d.Files - d.Confirmed // those are as good as deleted, and must not make room for others
	tooMany := Cap(c).isPassed(d.Waiting+d.LastDay, files+d.LastDay)
	leavesNothing := d.Waiting == files
	return d.Waiting > 0 && (tooMany || leavesNothing)
}

// Release says which deletions may be made.
type Release uint8

const (
	ReleaseNone Release = iota
	ReleaseConfirmed
	// ReleaseAll still leaves out those of inherited records.
	ReleaseAll
)

// Judgement is what becomes of the deletions that wait.
type Judgement struct {
	Release Release
	Held    int64
	Why     string // they are held, with the cure
}

// Judge is the rule for a mirror's deletions. Doubt, unless it is empty, says why a file that seems to have left
// may not have, and no confirmation covers that. The command is the one that confirms.
func (c DeleteCap) Judge(d state.Deletions, doubt, command string) Judgement {
	switch {
	case doubt != "":
		return Judgement{Release: ReleaseNone, Held: d.Waiting + d.Confirmed, Why: doubt}
	case c.Holds(d):
		why := "they pass maxDeletes or would empty the destination; if they are meant, run " + command
		return Judgement{Release: ReleaseConfirmed, Held: d.Waiting, Why: why}
	}
	why := "these files have never been seen in this source, and it may be an incomplete copy of the tree; " +
		"if they were deleted, run " + command
	return Judgement{Release: ReleaseAll, Held: d.Inherited, Why: why}
}

// UnlistedDoubt is the doubt that a folder raises which cannot be listed.
func UnlistedDoubt(dir entry.Path) string {
	return fmt.Sprintf("%s cannot be listed, and the files may have been moved there; make it readable, or exclude it", dir)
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
	deletions, err := g.State.Deletions(time.Now())
	if err != nil {
		return err
	}
	doubt, err := g.doubt()
	if err != nil {
		return err
	}
	judged := g.Cap.Judge(deletions, doubt, "agent confirm-deletes")
	g.Tracker.HoldDeletions(judged.Held, judged.Why)
	g.held.Store(judged.Release == ReleaseNone || judged.Held > 0)
	if deletions.Unsettled {
		return nil
	}
	return g.Carry(judged.Release, delay, scannedUntil)
}

func (g *Deletions) doubt() (string, error) {
	unlisted, err := g.Source.Unlisted()
	if unlisted == nil {
		return "", err
	}
	if g.Source.Away(*unlisted) != nil {
		return fmt.Sprintf("the file system at %s is away, and the files may have been moved there; put it back", *unlisted), nil
	}
	return UnlistedDoubt(*unlisted), nil
}

// Carry queues the deletions that a judgement releases, of the paths that went by scannedUntil.
func (g *Deletions) Carry(release Release, delay time.Duration, scannedUntil time.Time) error {
	if release == ReleaseNone {
		return nil
	}
	if err := g.State.QueueConfirmedRemovals(scannedUntil); err != nil || release == ReleaseConfirmed {
		return err
	}
	if due := time.Now().Add(-delay); due.Before(scannedUntil) {
		return g.State.QueueRemovals(due)
	}
	return g.State.QueueRemovals(scannedUntil)
}
