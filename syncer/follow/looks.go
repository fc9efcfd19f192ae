package follow

import (
	"sync"
	"time"
)

// openLooks are the scans that have been called for and have not ended. A file that seems
// to have left since one of them was called for may yet turn up in it.
type openLooks struct {
	mu   sync.Mutex
	open map[*look]struct{}
}

type look struct{ since time.Time }

func (l *openLooks) begin(since time.Time) *look {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open == nil {
		l.open = map[*look]struct{}{}
	}
	begun := &look{since: since}
	l.open[begun] = struct{}{}
	return begun
}

func (l *openLooks) end(ended *look) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.open, ended)
}

// oldest is when the oldest was called for, or now if there is none.
func (l *openLooks) oldest() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	oldest := time.Now()
	for open := range l.open {
		if open.since.Before(oldest) {
			oldest = open.since
		}
	}
	return oldest
}
