package syncer

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
)

// tally keeps a run's figures.
type tally struct {
	mu          sync.Mutex
	counts      entry.Counts
	outstanding int64 // files that a scan has queued and that have no status yet
	queuedBytes int64
	doneBytes   int64
	flights     map[*flight]struct{}
	lastAdvance time.Time
}

// flight is a transfer under way.
type flight struct {
	path       entry.Path
	size       int64
	began      time.Time
	done, sent atomic.Int64
}

// Transfer is a glimpse of a file on its way.
type Transfer struct {
	Path  entry.Path `json:"path"`
	Size  int64      `json:"size"`
	Done  int64      `json:"done"`
	Began time.Time  `json:"began"`
}

// Progress is a run's figures so far.
type Progress struct {
	Counts      entry.Counts `json:"counts"`
	Outstanding int64        `json:"outstanding"`
	QueuedBytes int64        `json:"queued_bytes"`
	DoneBytes   int64        `json:"done_bytes"`
	InProgress  int          `json:"inprogress"`
	Transfers   []Transfer   `json:"transfers,omitempty"` // the longest under way
	// LastAdvance is when a part or a path was last finished, or the run began.
	LastAdvance time.Time `json:"last_advance"`
}

const transfersShown = 20

func (t *tally) queued(files, bytes int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.outstanding += files
	t.queuedBytes += bytes
}

// dequeued takes a file off the books, whatever became of it.
func (t *tally) dequeued(size int64, alreadyDone int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.outstanding = max(t.outstanding-1, 0)
	t.doneBytes += max(size-alreadyDone, 0)
	t.lastAdvance = time.Now()
}

func (t *tally) count(event *events.File) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts.Count(event.Status, 1)
	switch event.Detail {
	case events.Adopted:
		t.counts.Adopted++
		t.counts.AdoptedBytes += event.Size
	case events.Copied:
		t.counts.Copied++
	case events.Kept:
		t.counts.Kept++
	case events.TooYoung:
		t.counts.TooYoung++
	case events.XattrsDropped:
		t.counts.XattrsDropped++
	}
}

func (t *tally) takeOff(path entry.Path, size int64) *flight {
	f := &flight{path: path, size: size, began: time.Now()}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.flights[f] = struct{}{}
	return f
}

func (t *tally) advance(f *flight, bytes int64, sent bool) {
	f.done.Add(bytes)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.doneBytes += bytes
	t.lastAdvance = time.Now()
	if sent {
		f.sent.Add(bytes)
		t.counts.Bytes += bytes
	}
}

func (t *tally) land(f *flight) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.flights, f)
}

func (t *tally) holdDeletes(count int64) (before int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	before, t.counts.DeletesHeld = t.counts.DeletesHeld, count
	return before
}

func (t *tally) progress() Progress {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := Progress{
		Counts: t.counts, Outstanding: t.outstanding, QueuedBytes: t.queuedBytes,
		DoneBytes: min(t.doneBytes, t.queuedBytes), InProgress: len(t.flights), LastAdvance: t.lastAdvance,
	}
	for f := range t.flights {
		p.Transfers = append(p.Transfers, Transfer{Path: f.path, Size: f.size, Done: f.done.Load(), Began: f.began})
	}
	slices.SortFunc(p.Transfers, func(a, b Transfer) int { return cmp.Or(a.Began.Compare(b.Began), cmp.Compare(a.Path, b.Path)) })
	p.Transfers = p.Transfers[:min(len(p.Transfers), transfersShown)]
	return p
}
