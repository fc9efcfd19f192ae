package filter

import (
	"time"

	"sync-agent/state/entry"
)

// MinAge holds back files that were modified too recently.
type MinAge time.Duration

// Reached is when the entry is old enough, or the zero time if it never had to wait.
func (a MinAge) Reached(e *entry.Entry, now time.Time) time.Time {
	if a == 0 || e.Path.IsDir() {
		return time.Time{}
	}
	modified := e.ModTime.Std()
	if modified.After(now) {
		// A file dated years ahead would otherwise wait for years.
		modified = e.ChangeTime.Std()
	}
	return modified.Add(time.Duration(a))
}
