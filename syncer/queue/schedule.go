package queue

import (
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
)

// freshFor is how long a change that has come due may overtake the backlog.
const freshFor = 3 * time.Second

// Schedule says when rows come due. The zero value is that of a one-off run.
type Schedule struct {
	// Continuous runs go on until they are stopped, and so can wait for a file or try it again.
	Continuous bool
	// Settle is the quiet time before a changed file is looked at.
	Settle time.Duration
}

// Due is when a listed change is first looked at. Zero puts it in the backlog.
func (s Schedule) Due(changed *entry.Entry, now time.Time) time.Time {
	if !s.Continuous {
		return time.Time{}
	}
	// Quiet time counts from the ctime, which no program can put back.
	lastWrite := changed.ChangeTime.Std()
	if lastWrite.After(now) {
		lastWrite = now
	}
	due := lastWrite.Add(s.Settle)
	if now.Sub(due) > freshFor {
		return time.Time{}
	}
	return due
}

// Retry is when a path is tried again after one more failure.
func (s Schedule) Retry(attempts int) time.Time {
	if !s.Continuous {
		return state.NextRun
	}
	delays := pace.Backoff(2*time.Second, 30*time.Minute)
	for range min(attempts, 16) {
		delays.NextBackOff()
	}
	return time.Now().Add(delays.NextBackOff())
}
