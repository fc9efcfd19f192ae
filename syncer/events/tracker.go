package events

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"sync-agent/state/entry"
)

// Tracker keeps one run's figures, and passes its events on. It is safe for concurrent use.
type Tracker struct {
	observer Observer

	mu        sync.Mutex
	progress  Progress
	flights   map[*Flight]struct{}
	obstacles map[*Obstacle]error

	activities map[*Activity]struct{}
	lastEnded  [activityKinds]time.Time
}

func NewTracker(observer Observer) *Tracker {
	return &Tracker{
		observer:   observer,
		progress:   Progress{LastAdvance: time.Now()},
		flights:    map[*Flight]struct{}{},
		activities: map[*Activity]struct{}{},
		obstacles:  map[*Obstacle]error{},
	}
}

// Progress is a run's figures so far.
type Progress struct {
	Counts entry.Counts `json:"counts"`
	// Outstanding are the files that a scan has queued and that have no status yet.
	Outstanding int64      `json:"outstanding"`
	QueuedBytes int64      `json:"queued_bytes"`
	DoneBytes   int64      `json:"done_bytes"`
	InProgress  int        `json:"inprogress"`
	Transfers   []Transfer `json:"transfers,omitempty"` // the longest under way
	// LastAdvance is when a part or a path was last finished, or the run began.
	LastAdvance time.Time `json:"last_advance"`
	// Hold says why deletions are held and what to do, while Counts.DeletesHeld is not zero.
	Hold string `json:"hold,omitempty"`
}

const transfersShown = 20

func (t *Tracker) Progress() Progress {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := t.progress
	p.DoneBytes = min(p.DoneBytes, p.QueuedBytes)
	p.InProgress = len(t.flights)
	for flight := range t.flights {
		p.Transfers = append(p.Transfers, flight.transfer)
	}
	slices.SortFunc(p.Transfers, func(a, b Transfer) int {
		return cmp.Or(a.Began.Compare(b.Began), cmp.Compare(a.Path, b.Path))
	})
	p.Transfers = p.Transfers[:min(len(p.Transfers), transfersShown)]
	return p
}

func (t *Tracker) Note(kind NoteKind, format string, args ...any) {
	t.observer.Note(Note{Kind: kind, Text: fmt.Sprintf(format, args...)})
}

// Report counts what became of a path and passes it on. A folder is news only if it fails or is
// excluded, and so are the agent's own objects unless a file's bytes are deleted with one.
func (t *Tracker) Report(event *File) {
	if event.Path.IsDir() && event.Status != entry.Fail && event.Status != entry.ConditionNotMatch {
		if event.Detail == XattrsDropped { // the counts are of files
			t.Note(Warning, "the folder %s is stored without its ACL or extended attributes", event.Path)
		}
		return
	}
	key := entry.Key(event.Path)
	deletesBytes := event.Status == entry.Deleted && !key.InCatalog()
	if key.Reserved() && event.Err == nil && !deletesBytes {
		return
	}
	if !event.Repeated {
		t.count(event)
	}
	t.observer.File(*event)
}

func (t *Tracker) count(event *File) {
	t.mu.Lock()
	defer t.mu.Unlock()
	counts := &t.progress.Counts
	counts.Count(event.Status, 1)
	if len(event.Dropped) > 0 {
		counts.HeadersDropped++
	}
	switch event.Detail {
	case Adopted:
		counts.Adopted++
		counts.AdoptedBytes += event.Size
	case Copied:
		counts.Copied++
	case Kept:
		counts.Kept++
	case TooYoung:
		counts.TooYoung++
	case XattrsDropped:
		counts.XattrsDropped++
	}
}

// Queued adds files that a scan has found to need work.
func (t *Tracker) Queued(files, bytes int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.progress.Outstanding += files
	t.progress.QueuedBytes += bytes
}

// Dequeued takes one of them off again, whatever became of it, with the bytes that no Flight has covered.
func (t *Tracker) Dequeued(bytes int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.progress.Outstanding = max(t.progress.Outstanding-1, 0)
	t.progress.DoneBytes += max(bytes, 0)
	t.progress.LastAdvance = time.Now()
}

// LeaveOut sets the number of a source's files that had been deleted.
func (t *Tracker) LeaveOut(files int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.progress.Counts.LeftOut = files
}

// HoldDeletions sets how many are held and why, and tells when that begins, changes or ends.
func (t *Tracker) HoldDeletions(count int64, why string) {
	hold := ""
	if count > 0 {
		hold = fmt.Sprintf("%d deletions are held, as %s", count, why)
	}
	t.mu.Lock()
	wasHeld := t.progress.Counts.DeletesHeld > 0
	sameCause := wasHeld && strings.HasSuffix(t.progress.Hold, why)
	t.progress.Counts.DeletesHeld = count
	t.progress.Hold = hold
	t.mu.Unlock()

	switch {
	case count > 0 && !sameCause:
		t.Note(Trouble, "%s", hold)
	case count == 0 && wasHeld:
		t.Note(Recovery, "no deletions are held any more")
	}
}

// SetBrake sets the figures of the brake on mass change.
func (t *Tracker) SetBrake(overwritesHeld int64, mass entry.MassCounts) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.progress.Counts.OverwritesHeld = overwritesHeld
	t.progress.Counts.MassCounts = mass
}
