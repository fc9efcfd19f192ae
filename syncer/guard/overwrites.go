package guard

import (
	"context"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// OverwriteCap is how many old files may get other bytes in a day before that is a mass change.
type OverwriteCap struct {
	Cap
	Off bool
}

// Verdict is what becomes of the overwrites that wait.
type Verdict uint8

const (
	NoVerdict Verdict = iota
	WithinCap
	PastCap
)

// Judge is for overwrites of which no more are to be found. While any is held, so are all that follow.
func (c OverwriteCap) Judge(o state.Overwrites) Verdict {
	if o.Held > 0 || c.isPassed(o.Certain(), o.Files) {
		return PastCap
	}
	return WithinCap
}

// hasRoom reports whether the cap holds even if every suspect turns out to have other bytes.
func (c OverwriteCap) hasRoom(o state.Overwrites) bool {
	o.Waiting += o.Suspected
	return c.Judge(o) == WithinCap
}

// Overwrites weighs the replacements of old files' bytes together, before any is made.
type Overwrites struct {
	State       *state.DB
	Destination store.Destination
	Cap         OverwriteCap
	// ScannedUntil is as a follower's. It is nil in a one-off run, which weighs once its scan has ended.
	ScannedUntil func() time.Time
	Began        time.Time // the run

	keepsVersions entry.Answer
	asked         time.Time
}

// Admits reports whether a suspect, changed and noticed at those times, need not wait for Weigh. So an
// ordinary edit is not delayed. Each suspect counts until its commit, which keeps many at once within the cap.
func (g *Overwrites) Admits(changed, noticed time.Time) (bool, error) {
	if g.ScannedUntil == nil || g.isFoundByOpenScan(changed, noticed) {
		return false, nil
	}
	overwrites, err := g.State.Overwrites(time.Now())
	return err == nil && g.Cap.hasRoom(overwrites), err
}

// isFoundByOpenScan is true of a change that no event told of, so that its scan may yet find many more.
func (g *Overwrites) isFoundByOpenScan(changed, noticed time.Time) bool {
	scanBegan := g.ScannedUntil()
	if scanBegan.IsZero() {
		return changed.Before(g.Began)
	}
	return changed.Before(scanBegan) && noticed.After(scanBegan)
}

// Weigh gives the overwrites that wait their verdict, as far as that can be told yet, and reports whether any waited.
// Those noticed after scannedUntil are not released: a scan that is under way may find more. It has one caller at a time.
func (g *Overwrites) Weigh(ctx context.Context, scannedUntil time.Time) (anyWaited bool, err error) {
	overwrites, err := g.State.Overwrites(time.Now())
	if err != nil || overwrites.Waiting == 0 {
		return false, err
	}
	unread, err := g.State.AnySuspectToRead()
	if err != nil {
		return true, err
	}
	// The figures are read again, so that no suspect is read between the two and missed by both.
	overwrites, err = g.State.Overwrites(time.Now())
	switch {
	case err != nil:
		return true, err
	case g.Cap.Judge(overwrites) == PastCap:
		return true, g.Carry(ctx, PastCap)
	case unread && !g.Cap.hasRoom(overwrites):
		return true, nil
	}
	return true, g.State.ReleaseOverwrites(scannedUntil)
}

// Carry carries out a verdict on all the overwrites that wait.
func (g *Overwrites) Carry(ctx context.Context, verdict Verdict) error {
	if verdict == WithinCap {
		return g.State.ReleaseOverwrites(state.NextRun)
	}
	if err := g.askAboutVersions(ctx); err != nil {
		return err
	}
	rewrites, err := g.State.RecentRewrites(time.Now())
	if err != nil || len(rewrites) == 0 {
		return err
	}
	return g.State.StopMassOverwrite(g.keepsVersions, startOfBurst(rewrites), oldFilesOf(rewrites))
}

// askAboutVersions asks once a minute while a mass change goes on. An error leaves the answer unknown.
func (g *Overwrites) askAboutVersions(ctx context.Context) error {
	if time.Since(g.asked) < time.Minute {
		return nil
	}
	keeps, err := g.Destination.KeepsVersions(ctx)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	g.keepsVersions = entry.Unknown
	if err == nil {
		g.keepsVersions = entry.AnswerOf(keeps)
	}
	g.asked = time.Now()
	return nil
}
