package reconcile

import (
	"context"
	"errors"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/syncer/transfer"
)

const (
	// worthAListing is how many looks a listing must spare. Providers charge as much for one as for a dozen.
	worthAListing = 16
	// tasksPerPoorListing bounds the listings that spare fewer, as they do where the keys lie far apart.
	tasksPerPoorListing = 128
	// parallelChecks is how many of a batch's paths are looked up in the source side by side.
	parallelChecks = 64
)

// CanRemoveBatch reports whether RemoveBatch may be given so many tasks.
func (r *Reconciler) CanRemoveBatch(tasks int) bool {
	return r.Policy.Mirror && tasks >= worthAListing && r.Destination.BatchDeleter() != nil
}

// RemoveBatch makes those of a mirror's deletions that a listing is evidence enough for, with few requests.
// It returns a result for each of them, also after an error. It leaves the others as they were, for Reconcile.
func (r *Reconciler) RemoveBatch(ctx context.Context, tasks []*Task) (map[*Task]*Result, error) {
	deleter := r.Destination.BatchDeleter()
	b := &batch{r: r, deleter: deleter, tasks: map[entry.Key]*Task{}, results: map[*Task]*Result{}}
	for _, task := range tasks {
		if task.Record.HasObject() && task.Intent == nil && deleter.Takes(task.Record.Key) {
			b.tasks[task.Record.Key] = task
		}
	}
	return b.results, b.run(ctx)
}

// batch is one call of RemoveBatch.
type batch struct {
	r       *Reconciler
	deleter store.BatchDeleter
	tasks   map[entry.Key]*Task
	results map[*Task]*Result
}

func (b *batch) run(ctx context.Context) error {
	keys := slices.Sorted(maps.Keys(b.tasks))
	poorListings := 1 + len(keys)/tasksPerPoorListing
	for len(keys) >= worthAListing && poorListings > 0 {
		listing, err := b.deleter.ListAmong(ctx, keys)
		if listing == nil {
			return err
		}
		before := len(b.results)
		if err := b.removeListed(ctx, listing); err != nil {
			return err
		}
		if len(b.results)-before < worthAListing {
			poorListings--
		}
		keys = keys[len(listing.Keys):]
	}
	return nil
}

func (b *batch) removeListed(ctx context.Context, listing *store.Listing) error {
	defer func() {
		for _, key := range listing.Keys {
			b.r.shared.claims.release(key, b.tasks[key].Path)
		}
	}()
	keys, err := b.deletable(ctx, listing)
	if err != nil || len(keys) == 0 {
		return err
	}
	deleted, err := b.deleter.DeleteListed(ctx, listing, keys)
	for _, key := range deleted {
		task := b.tasks[key]
		b.r.shared.requests.withdraw(task.Path)
		b.results[task] = &Result{
			Step:   Step{Action: Delete, Reason: ReasonMirrored},
			Source: SourceFacts{Presence: Left, Entry: entry.Entry{Path: task.Path, Size: task.Record.Size}},
			Effect: entry.Removed,
			Key:    key,
		}
	}
	return err
}

// deletable returns the listing's keys for which Decide says so, and leaves them claimed.
func (b *batch) deletable(ctx context.Context, listing *store.Listing) ([]entry.Key, error) {
	keys := make([]entry.Key, len(listing.Keys))
	checks, ctx := errgroup.WithContext(ctx)
	checks.SetLimit(parallelChecks)
	for i, key := range listing.Keys {
		object, isThere := listing.Objects[key]
		if !isThere {
			continue
		}
		object.Modified = object.Modified.Add(-listing.ClockAhead)
		checks.Go(func() error {
			step, err := b.r.decideOnListed(ctx, b.tasks[key], &object)
			if err != nil && !transfer.ConcernsOneRequest(ctx, err) {
				return err
			}
			if step.Action == Delete && step.Reason == ReasonMirrored {
				keys[i] = key
			}
			return nil
		})
	}
	err := checks.Wait()
	return slices.DeleteFunc(keys, func(key entry.Key) bool { return key == "" }), err
}

// decideOnListed gives no step for a path that calls for more than its object's removal.
func (r *Reconciler) decideOnListed(ctx context.Context, task *Task, listed *entry.Object) (Step, error) {
	if left, err := r.hasMerelyLeft(ctx, task); !left {
		return Step{}, err
	}
	if _, err := r.shared.claims.learnFolding(ctx, r.Destination, r.Index, listed.Key); err != nil {
		return Step{}, err
	}
	of := removal{record: task.Record, presence: Left, deletion: DeletionFacts{Released: task.Released, Listed: listed}, by: task.Path}
	facts := r.removalFacts(&of)
	if step := r.decide(&facts); step.Action != NeedClaim {
		return step, nil
	}
	if err := r.claimForRemoval(&facts, of.by); err != nil {
		return Step{}, err
	}
	return r.decide(&facts), nil
}

// hasMerelyLeft reports whether the path is absent, has no upload open, and nothing else has or wants its name.
func (r *Reconciler) hasMerelyLeft(ctx context.Context, task *Task) (bool, error) {
	if _, asked := r.shared.requests.concerning(task.Path); asked || r.Guard.Away(task.Path) != nil {
		return false, nil
	}
	if err := r.probe(ctx, task.Path); !errors.Is(err, entry.ErrAbsent) || errors.Is(err, entry.ErrNowDir) {
		return false, err
	}
	if upload, err := r.Mover.Checkpoint(task.Path); upload != nil || err != nil {
		return false, err
	}
	presence, err := r.departure(ctx, task.Record, false)
	return err == nil && presence == Left && r.Guard.Check(task.Path) == nil, err
}
