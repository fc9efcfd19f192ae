package catalog

import (
	"bytes"
	"context"
	"slices"

	"github.com/dustin/go-humanize/english"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
)

// Review holds the catalog in the bucket against the state. If another state has kept it since, this one takes
// it up. If it is gone or damaged, the next Publish writes it anew.
func (k *Keeper) Review(ctx context.Context) (tookUp bool, err error) {
	if err := k.turn.Acquire(ctx, 1); err != nil {
		return false, context.Cause(ctx)
	}
	defer k.turn.Release(1)
	_, at, err := k.progress()
	if err != nil {
		return false, err
	}
	o := newOpener(Options{Bucket: k.Settings.Bucket, Prefix: k.Settings.Prefix})
	o.jobs = k.ids(&at)
	o.span = k.Settings.Span
	found, err := o.open(ctx, []entry.Key{k.Settings.Prefix})
	if err != nil {
		return false, err
	}
	defer found.Close()
	if k.Settings.Off {
		return false, k.noteStale(found, at)
	}
	if err := found.check(ctx); err != nil {
		return false, err
	}
	// What cannot be seen is not superseded either.
	if len(found.Forbidden) > 0 || slices.ContainsFunc(found.Faults, func(f *Fault) bool { return !f.isLasting() }) {
		return false, nil
	}
	if i := slices.IndexFunc(found.Faults, (*Fault).isIntact); i >= 0 && at.ReviewedAs != k.job.ID {
		k.Tracker.Note(events.Warning, "%v; only it knows which files had been deleted, so a restore exits 3 until it can be read",
			found.Faults[i])
		return false, nil
	}
	tookUp = slices.ContainsFunc(found.logs, func(l *Log) bool { return k.isNews(l, &at) })
	if tookUp {
		if err := k.takeUp(ctx, found); err != nil {
			return false, err
		}
		if err := k.takeUpMassChanges(found, &at); err != nil {
			return false, err
		}
	}
	return tookUp, k.conclude(found, at, tookUp)
}

// noteStale has the next Publish withdraw a catalog that another state has kept for this job.
func (k *Keeper) noteStale(found *Catalog, at position) error {
	i := slices.IndexFunc(found.logs, func(l *Log) bool { return l.Header.Filters != nil })
	if i < 0 {
		return nil
	}
	stale := found.logs[i]
	at.Chain = []link{{Name: stale.head.text}}
	at.Claims = Claims{Job: k.job.ID, Succeeds: k.otherIDs(&at), Filters: stale.Header.Filters}
	at.Written = found.newest
	return k.State.Published(0, at.packed(), at.Written)
}

// NeedsAudit reports whether the job has another ID or other filters than in its last head. That ID may
// have a catalog to take up, and a prune may have removed the objects of what is no longer excluded.
func (k *Keeper) NeedsAudit() (bool, error) {
	_, at, err := k.progress()
	hasOtherFilters := at.Claims.Filters != nil && !bytes.Equal(at.Claims.Filters, k.Settings.Filters)
	return !k.Settings.Off && (at.isOfAnotherID(k.job.ID) || hasOtherFilters), err
}

// check reads every block, and discards the jobs that have a bad one.
func (c *Catalog) check(ctx context.Context) error {
	for {
		if err := c.Walk(ctx, func(*Entry) error { return nil }); !c.Discard(err) {
			return err
		}
	}
}

// isNews reports whether the log may have entries that the state has never heard of.
func (k *Keeper) isNews(l *Log, at *position) bool {
	isOwn := l.head.text == at.head()
	knownUntil := at.Written
	if l.Header.Job != at.Claims.Job {
		knownUntil = at.Reviewed
	}
	isKnown := at.ReviewedAs == k.job.ID && !l.head.written.After(knownUntil)
	return !isOwn && !isKnown && overlap(l.Header.Span, k.Settings.Span)
}

func (k *Keeper) takeUp(ctx context.Context, found *Catalog) error {
	const batchSize = 1024
	var batch []entry.Change
	var files int64
	err := found.Walk(ctx, func(e *Entry) error {
		if !k.Settings.Span.Holds(e.Key) {
			return nil
		}
		if e.Fate == entry.Live {
			e.Recheck = entry.RecheckSource
			// The workers of a fleet take turns at one source.
			e.Inherited = k.job.Scope == ""
		}
		if e.Fate == entry.Live && !e.Path.IsDir() {
			files++
		}
		if batch = append(batch, e.Change); len(batch) < batchSize {
			return nil
		}
		full := batch
		batch = nil
		return k.State.Inherit(full)
	})
	if err != nil {
		return err
	}
	// After a kill, a state may find a head of its own that it has not recorded.
	isAnothers := slices.ContainsFunc(found.logs, func(l *Log) bool { return l.head.writer != writerOf(k.job.Secret) })
	if files > 0 && k.job.Scope == "" && isAnothers {
		k.Tracker.Note(events.Info, "the job is taken up from its catalog, which has %s", english.Plural(int(files), "file", ""))
	}
	return k.State.Inherit(batch)
}

func (k *Keeper) takeUpMassChanges(found *Catalog, at *position) error {
	for _, l := range found.logs {
		if !k.isNews(l, at) {
			continue
		}
		if err := k.State.InheritMassChange(l.Header.MassChange); err != nil {
			return err
		}
	}
	return nil
}

func (k *Keeper) conclude(found *Catalog, at position, tookUp bool) error {
	isThere := slices.ContainsFunc(found.logs, func(l *Log) bool { return l.head.text == at.head() })
	lost := at.head() != "" && !isThere && !tookUp
	switch {
	case len(found.Faults) > 0 && at.ReviewedAs != k.job.ID:
		k.Tracker.Note(events.Warning, "%v; it is written anew, but files that were deleted before now will come back in a restore",
			found.Faults[0])
	case len(found.Faults) > 0:
		k.Tracker.Note(events.Warning, "%v; it is written anew", found.Faults[0])
	case lost:
		k.Tracker.Note(events.Warning, "the catalog is missing at the destination; it is written anew")
	case at.head() == "" && len(found.logs) == 0 && len(found.otherJobs) > 0:
		k.Tracker.Note(events.Info, "the job with the ID %[1]s has a catalog here too, and its files stay part of a restore; "+
			"if this job takes that one's place, set jobId: %[1]s", entry.Printable(string(found.otherJobs[0])))
	}
	if len(found.Faults) > 0 || lost || tookUp && at.head() != "" {
		if err := k.State.DistrustCatalog(); err != nil {
			return err
		}
	}
	before := at
	at.ReviewedAs = k.job.ID
	if found.newest.After(at.Written) {
		at.Written = found.newest
	}
	at.Reviewed = at.Written
	if before.ReviewedAs == at.ReviewedAs && before.Reviewed.Equal(at.Reviewed) {
		return nil
	}
	return k.State.Published(0, at.packed(), at.Written)
}
