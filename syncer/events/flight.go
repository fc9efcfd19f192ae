package events

import (
	"time"

	"sync-agent/state/entry"
)

// Transfer is a glimpse of a file on its way.
type Transfer struct {
	Path  entry.Path `json:"path"`
	Size  int64      `json:"size"`
	Done  int64      `json:"done"`
	Began time.Time  `json:"began"`
}

// Flight follows one transfer. Its fields are under its tracker's lock.
type Flight struct {
	tracker  *Tracker
	transfer Transfer
	sent     int64
}

// Begin tells that work on a file has begun. The caller must End the flight.
func (t *Tracker) Begin(path entry.Path, key entry.Key, size int64) *Flight {
	flight := &Flight{tracker: t, transfer: Transfer{Path: path, Size: size, Began: time.Now()}}
	t.mu.Lock()
	t.flights[flight] = struct{}{}
	t.mu.Unlock()
	if !path.IsDir() {
		t.observer.File(File{Path: path, Key: key, Status: entry.InProgress, Size: size})
	}
	return flight
}

// Advance adds bytes that the destination has acknowledged, and says whether they were sent.
func (f *Flight) Advance(bytes int64, sent bool) {
	t := f.tracker
	t.mu.Lock()
	defer t.mu.Unlock()
	f.transfer.Done += bytes
	t.progress.DoneBytes += bytes
	t.progress.LastAdvance = time.Now()
	if sent {
		f.sent += bytes
		t.progress.Counts.Bytes += bytes
	}
}

// End returns the bytes that were acknowledged, and those of them that were sent.
func (f *Flight) End() (done, sent int64) {
	t := f.tracker
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.flights, f)
	return f.transfer.Done, f.sent
}
