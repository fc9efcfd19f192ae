package watcher

import (
	"errors"
	"fmt"
	"syscall"
)

// Status is how well the tree is covered.
type Status struct {
	Watches   int    `json:"watches"`
	Polled    int    `json:"polled"`
	Overflows int    `json:"overflows"`
	Advice    string `json:"advice,omitempty"` // set if a limit of the system keeps directories unwatched
}

func (w *Watcher) Status() Status {
	w.mu.Lock()
	status := Status{Overflows: w.overflows}
	w.mu.Unlock()
	ws := &w.watches
	ws.mu.Lock()
	defer ws.mu.Unlock()
	status.Watches, status.Polled = len(ws.byPath), len(ws.unwatched)
	switch {
	case status.Polled == 0 || ws.shortage == nil:
	case w.events == nil:
		status.Advice = fmt.Sprintf("no directory can be watched (%v), so all are polled; raise fs.inotify.max_user_instances", ws.shortage)
	case errors.Is(ws.shortage, syscall.ENOSPC):
		status.Advice = fmt.Sprintf("out of watches, so %d directories are polled; this job needs %d: raise fs.inotify.max_user_watches by %d or more",
			status.Polled, status.Watches+status.Polled, status.Polled)
	default:
		status.Advice = fmt.Sprintf("%d directories cannot be watched (%v) and are polled", status.Polled, ws.shortage)
	}
	return status
}
