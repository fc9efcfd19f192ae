package localfs

import (
	"time"

	"sync-agent/state/entry"
)

const (
	// mostUnanswered is how many workers may go to a mount between two of its answers.
	mostUnanswered = 8
	// usualAnswer is how long the others wait for that, before they turn to other work.
	usualAnswer = 200 * time.Millisecond
)

// admissions are the workers that have gone to a mount since it last answered.
type admissions struct {
	count int
	first time.Time
}

// Admits reports whether one more worker should go to the path now. It keeps a mount inside
// the tree, which has hung but is not given up yet, from taking all of them.
func (t *Tree) Admits(path entry.Path) bool {
	m := RemoteAt(t.readAt(path))
	if m == nil || m == RemoteAt(t.readAt(entry.Root)) {
		return true
	}
	for {
		if admitted, decided := m.admit(); decided {
			return admitted
		}
		time.Sleep(2 * time.Millisecond)
	}
}

func (m *RemoteMount) admit() (admitted, decided bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.admitted.count == 0 {
		m.admitted.first = time.Now()
	}
	switch {
	case m.late > 0:
		return true, true // it will not have to wait
	case m.admitted.count < mostUnanswered:
		m.admitted.count++
		return true, true
	case time.Since(m.admitted.first) < usualAnswer:
		return false, false
	case len(m.awaited) == 0:
		m.admitted = admissions{} // they had nothing to ask
		return false, false
	}
	return false, true
}
