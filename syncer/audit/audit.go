// Package audit checks what the engine otherwise takes on trust: that the
// destination still holds what the index says.
package audit

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/identity"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/queue"
	"sync-agent/syncer/scan"
	"sync-agent/syncer/store"
)

type Auditor struct {
	State       *state.DB
	Destination store.Destination
	Endpoints   pace.Endpoints
	Tracker     *events.Tracker
	Denials     *events.Denials
	Interval    time.Duration // zero is never again after the first
	// Review, if set, checks the catalog before each full audit.
	Review func(context.Context) error
}

// Check makes sure that the index can be trusted: by a full audit if one is due since the
// last, if it relies on another job's objects, or if a spot check finds anything amiss.
func (a *Auditor) Check(ctx context.Context, lastAudit time.Time) error {
	if err := a.findFolding(ctx); err != nil {
		return err
	}
	shared, err := a.State.SharesObjects()
	if err != nil {
		return err
	}
	if shared {
		lastAudit = time.Time{}
	}
	return a.check(ctx, lastAudit, time.Time{})
}

// findFolding asks only what costs no request. The rest is found out when it first matters.
func (a *Auditor) findFolding(ctx context.Context) error {
	known := a.State.Folding()
	found, err := a.Destination.FindFolding(ctx, known, "")
	if err != nil || found == known {
		return err
	}
	return a.State.SaveFolding(found)
}

// Repeat checks the index at its interval, and after each outage, in which a bucket may have been made anew.
func (a *Auditor) Repeat(ctx context.Context) error {
	job, err := a.State.Job()
	if err != nil {
		return err
	}
	lastAudit := job.Audited
	if lastAudit.IsZero() {
		lastAudit = time.Now() // listing is not allowed, and is not to be tried all the time
	}
	var lastOutage time.Time
	for {
		if err := pace.Sleep(ctx, time.Second); err != nil {
			return err
		}
		due := a.isDue(lastAudit)
		outage := a.Endpoints.LastOutage()
		if !due && outage.Equal(lastOutage) {
			continue
		}
		lastOutage = outage
		if err := scan.Persist(ctx, a.Tracker, func() error { return a.check(ctx, lastAudit, outage) }); err != nil {
			return err
		}
		if due {
			lastAudit = time.Now()
		}
	}
}

// isDue allows for a clock that has been set back.
func (a *Auditor) isDue(lastAudit time.Time) bool {
	return lastAudit.IsZero() || a.Interval > 0 && time.Since(lastAudit).Abs() >= a.Interval
}

// check leaves out of its spot check what has been stored since the outage, if there
// was one: that would be there even in a bucket made anew.
func (a *Auditor) check(ctx context.Context, lastAudit, outage time.Time) error {
	if !a.isDue(lastAudit) && !a.Destination.Traits().CheapToReread {
		drifted, err := a.spotCheck(ctx, outage)
		if errors.Is(err, store.ErrDenied) {
			a.Denials.Add(events.LookAtObjects)
		}
		if !drifted && queue.EndsRun(ctx, err) {
			return err
		}
		if !drifted {
			return nil
		}
	}
	if a.Review != nil {
		if err := a.Review(ctx); err != nil {
			return fmt.Errorf("check the catalog: %w", err)
		}
	}
	drifted, err := a.audit(ctx)
	if errors.Is(err, store.ErrDenied) {
		a.Denials.Add(events.ListDestination)
		return nil
	}
	if drifted > 0 {
		a.Tracker.Note(events.Warning, "%d recorded objects are missing or changed at the destination, and are checked again", drifted)
	}
	if err != nil {
		return fmt.Errorf("audit the destination: %w", err)
	}
	return nil
}

// spotChecks are enough to notice a bucket that has been emptied or made anew.
const spotChecks = 4

// spotCheck looks at a few of the objects that were stored by the given time. Zero is any time.
func (a *Auditor) spotCheck(ctx context.Context, storedBy time.Time) (drifted bool, err error) {
	sample, err := a.State.Sample(spotChecks, storedBy)
	if err != nil {
		return false, err
	}
	var anyDrifted atomic.Bool
	group, ctx := errgroup.WithContext(ctx)
	for _, record := range sample {
		group.Go(func() error {
			head, err := a.Destination.Head(ctx, record.Key)
			if err != nil && !errors.Is(err, store.ErrNotFound) {
				return err
			}
			if head == nil || !identity.IsRecorded(&head.Object, &record) {
				anyDrifted.Store(true)
			}
			return nil
		})
	}
	err = group.Wait()
	return anyDrifted.Load(), err
}

// audit holds every record against a full listing, and queues those that differ for another look.
// It changes no record's object, so it may run beside transfers: a race costs one request.
// Objects without a record are remembered, to be looked at before they are ever replaced.
func (a *Auditor) audit(ctx context.Context) (drifted int, err error) {
	listing, err := state.NewInventory()
	if err != nil {
		return 0, err
	}
	defer listing.Close()
	folding := a.State.Folding()
	err = a.Destination.List(ctx, func(objects []entry.Object) error {
		for i := range objects {
			objects[i].Key = folding.Fold(objects[i].Key)
		}
		return listing.AddAll(objects)
	})
	if err != nil {
		return 0, err
	}
	err = a.State.Walk(entry.Root, func(records []entry.Record) error {
		unmatched, err := takeRecorded(listing, records, folding)
		if err != nil {
			return err
		}
		drifted += len(unmatched)
		if err := a.State.RecheckObjects(unmatched); err != nil {
			return err
		}
		return context.Cause(ctx)
	})
	if err != nil {
		return drifted, err
	}
	return drifted, a.State.FinishAudit(listing, time.Now())
}

// takeRecorded takes the records' keys out of the listing, and returns the records whose objects it does not have.
func takeRecorded(listing *state.Inventory, records []entry.Record, folding entry.Folding) (unmatched []entry.Record, err error) {
	for i := range records {
		record := &records[i]
		if !record.HasObject() {
			continue
		}
		object, err := listing.Take(folding.Fold(record.Key))
		if err != nil {
			return nil, err
		}
		if !identity.IsRecorded(object, record) {
			unmatched = append(unmatched, *record)
		}
	}
	return unmatched, nil
}
