package catalog

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"sync-agent/state/entry"
)

var errNotCurrent = entry.Refusal("the catalog in the bucket is missing, or is not the one that this state last wrote",
	"if the job goes on elsewhere, forget it here without --retire; otherwise run agent sync --once first")

// Retire ends the log with a head that says so. Its entries stay, and count wherever no other job speaks of a key.
// Of the Keeper's Settings it uses only the place, since a job may be named without the settings that it ran with.
func (k *Keeper) Retire(ctx context.Context) error {
	progress, at, err := k.progress()
	if err != nil {
		return err
	}
	o := newOpener(Options{Bucket: k.Settings.Bucket, Prefix: k.Settings.Prefix})
	o.jobs = k.ids(&at)
	found, err := o.open(ctx, []entry.Key{k.Settings.Prefix})
	if err != nil {
		return err
	}
	defer found.Close()
	if len(found.Forbidden) > 0 {
		return entry.Refusal("these credentials may not list the catalog, to see whether the job goes on elsewhere", "use some that may")
	}
	if len(found.Faults) > 0 {
		return entry.WithCure(found.Faults[0], "use credentials that may read it, or run agent verify --repair first")
	}
	// A newer head of this state's would supersede what another machine has written for the job since.
	own := slices.IndexFunc(found.logs, func(l *Log) bool { return l.head.text == at.head() })
	if own != 0 || !progress.Whole {
		return errNotCurrent
	}
	head := &found.logs[own].Header
	k.job.ID = head.Job
	k.Settings.Source = string(head.Source)
	k.Settings.Snapshot = head.Snapshot
	k.partial = head.Partial
	claims := at.Claims
	claims.Retired = true
	err = k.append(ctx, at, claims, progress.LastRow)
	if errors.Is(err, errCopyLost) {
		return entry.WithCure(err, "run agent sync --once after any change, and then this again")
	}
	return err
}

// Retirements tells which jobs have ended. It is safe for concurrent use.
type Retirements struct {
	Settings *Settings

	mu      sync.Mutex
	retired map[entry.JobID]bool
	read    time.Time
}

// retirementsLast is for how long an answer is good. A job that is run again is no longer retired.
const retirementsLast = time.Minute

// Has is false wherever there is doubt.
func (r *Retirements) Has(ctx context.Context, job entry.JobID) (bool, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.read) < retirementsLast {
		return r.retired[job], nil
	}
	found, err := Open(ctx, Options{Bucket: r.Settings.Bucket, Prefix: r.Settings.Prefix})
	if err != nil {
		return false, err
	}
	defer found.Close()
	r.retired = found.retiredJobs()
	r.read = time.Now()
	return r.retired[job], nil
}

// retiredJobs has the IDs that only retired logs go by.
func (c *Catalog) retiredJobs() map[entry.JobID]bool {
	if len(c.Faults) > 0 {
		return nil
	}
	retired := map[entry.JobID]bool{}
	for _, l := range c.logs {
		for _, id := range append([]entry.JobID{l.Header.Job}, l.Header.Succeeds...) {
			soFar, met := retired[id]
			retired[id] = l.Header.Retired && (soFar || !met)
		}
	}
	return retired
}
