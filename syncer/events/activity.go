package events

import (
	"sync/atomic"
	"time"

	"sync-agent/state/entry"
)

// Activity is a piece of work that must keep showing that it advances. Its methods do nothing if it is nil.
type Activity struct {
	tracker  *Tracker
	kind     ActivityKind
	path     entry.Path
	began    time.Time
	advanced atomic.Int64 // nanoseconds after began
}

type ActivityKind uint8

const (
	// Working on a path lasts until its outcome is committed.
	Working ActivityKind = iota
	// Listing is a scan of a folder, or of names in it.
	Listing
	activityKinds
)

// Underway is a glimpse of an Activity.
type Underway struct {
	Kind            ActivityKind
	Path            entry.Path
	Began, Advanced time.Time
}

// Start begins an activity, which the caller must End.
func (t *Tracker) Start(kind ActivityKind, path entry.Path) *Activity {
	activity := &Activity{tracker: t, kind: kind, path: path, began: time.Now()}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.activities[activity] = struct{}{}
	return activity
}

func (a *Activity) Advance() {
	if a != nil {
		a.advanced.Store(int64(time.Since(a.began)))
	}
}

func (a *Activity) End() {
	if a == nil {
		return
	}
	t := a.tracker
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.activities, a)
	t.lastEnded[a.kind] = time.Now()
}

// Activities are those under way, and when the last of each kind ended.
type Activities struct {
	Underway                     []Underway
	LastWorkEnded, LastScanEnded time.Time
}

func (t *Tracker) Activities() Activities {
	t.mu.Lock()
	defer t.mu.Unlock()
	all := Activities{LastWorkEnded: t.lastEnded[Working], LastScanEnded: t.lastEnded[Listing]}
	for a := range t.activities {
		advanced := a.began.Add(time.Duration(a.advanced.Load()))
		all.Underway = append(all.Underway, Underway{Kind: a.kind, Path: a.path, Began: a.began, Advanced: advanced})
	}
	return all
}
