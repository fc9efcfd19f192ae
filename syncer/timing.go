package syncer

import (
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
)

// freshFor is how long a change that has come due may overtake the backlog.
const freshFor = 3 * time.Second

// dueTime is when a listed change is first looked at; zero puts it in the backlog.
func (r *run) dueTime(e *entry.Entry, now time.Time) time.Time {
	if r.oneOff() {
		return time.Time{}
	}
	// Quiet time counts from the ctime, which no program can put back.
	due := earliest(e.ChangeTime.Std(), now).Add(r.Settle)
	if now.Sub(due) > freshFor {
		return time.Time{}
	}
	return due
}

// readyTime is when the daemon may send this version: once it is of age, and
// either quiet or kept waiting long enough.
func (r *run) readyTime(e *entry.Entry, task *state.Task, now time.Time) time.Time {
	sent := task.Prior != nil && task.Prior.SameVersion(e) // and only to be checked again
	if ofAge := r.MinAge.Reached(e, now); ofAge.After(now) && !sent {
		return earliest(ofAge, now.Add(24*time.Hour))
	}
	changed := e.ChangeTime.Std()
	if e.Path.IsDir() || changed.After(now.Add(r.Settle)) { // a ctime far ahead tells nothing
		return now
	}
	overdue := task.Since.Add(r.patience(e.Size) * time.Duration(task.Attempts+1))
	return earliest(changed.Add(r.Settle), overdue)
}

// patience is how often a file that never goes quiet is sent.
func (r *run) patience(size int64) time.Duration {
	return 10*r.Settle + time.Duration(size>>20)*time.Second + r.limits.MinResendInterval
}

// retryTime is when a path is tried again after one more failure.
func (r *run) retryTime(attempts int) time.Time {
	if r.oneOff() {
		return state.NextRun
	}
	delays := pace.Backoff(2*time.Second, 30*time.Minute)
	for range min(attempts, 16) {
		delays.NextBackOff()
	}
	return time.Now().Add(delays.NextBackOff())
}

func earliest(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
