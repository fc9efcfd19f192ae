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
	status := Status{Overflows: int(w.overflows.Load())}
	for _, set := range w.allSets() {
		part := askSet(set, (*watchSet).status)
		status.Watches += part.Watches
		status.Polled += part.Polled
		status.Advice = max(status.Advice, part.Advice)
	}
	return status
}

func (s *watchSet) status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := Status{Watches: len(s.byPath), Polled: len(s.unwatched)}
	switch {
	case status.Polled == 0 || s.lastRefusal == nil:
	case s.events == nil:
		status.Advice = fmt.Sprintf("no directory can be watched (%v), so all are polled; raise fs.inotify.max_user_instances",
			s.lastRefusal)
	case errors.Is(s.lastRefusal, syscall.ENOSPC):
		status.Advice = fmt.Sprintf(
			"out of watches, so %d directories are polled; this job needs %d: raise fs.inotify.max_user_watches by %d or more",
			status.Polled, status.Watches+status.Polled, status.Polled)
	default:
		status.Advice = fmt.Sprintf("%d directories cannot be watched (%v) and are polled", status.Polled, s.lastRefusal)
	}
	return status
}
