package syncer

import (
	"context"
	"math"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/hashing"
	"sync-agent/syncer/store"
)

// foreseenCatalog is how far a dry run's catalog would have been written.
type foreseenCatalog struct {
	written bool
	lastRow int64 // of the journal
}

// foreseePublish counts the segment that publish would write.
func (r *run) foreseePublish() error {
	if !r.keepsCatalog() {
		return nil
	}
	progress, err := r.opts.State.Catalog()
	if err != nil {
		return err
	}
	departures, err := r.opts.State.HasDepartures()
	isBehind := !r.foreseen.written && (departures || !progress.Whole)
	if isBehind || progress.LastRow > r.foreseen.lastRow {
		r.opts.Rehearsal.Forecast.Count(store.PutRequest, 1)
		r.foreseen = foreseenCatalog{written: true, lastRow: progress.LastRow}
	}
	return err
}

// needsNoQueue is true of a first dry run into an empty bucket. Most of its paths concern no other,
// so their rows and records would be written only to be thrown away.
func (o *oneOffRun) needsNoQueue() bool {
	r := o.run
	db := r.opts.State
	isCleanStart := o.handler.FirstPass && !r.workers.HasLeftovers && !db.HasUnrecorded()
	isUpload := r.opts.Tree != nil && !r.opts.Destination.Traits().Hierarchical
	return r.opts.Settings.DryRun && isCleanStart && isUpload && !db.Folding().Any()
}

// bypassQueue gives such paths straight to the handler.
func (o *oneOffRun) bypassQueue(ctx context.Context, notices []state.Notice) (rest []state.Notice, err error) {
	now := time.Now()
	for _, notice := range notices {
		if !o.standsAlone(notice) {
			rest = append(rest, notice)
			continue
		}
		work, err := o.handler.Handle(ctx, &state.Task{Notice: notice, Change: math.MaxInt64, Since: now})
		if err != nil {
			return nil, err
		}
		work.Committed()
		outcome := work.Outcome()
		if outcome.Ending == state.Postponed && outcome.Again.Before(state.NextRun) {
			rest = append(rest, notice)
		}
	}
	return rest, nil
}

// standsAlone leaves to the queue what may take a request, what may share its key or its bytes, and the top, with
// whose record the catalog begins.
func (o *oneOffRun) standsAlone(notice state.Notice) bool {
	if notice.Path == entry.Root || notice.Reason != state.Changed || notice.Size > hashing.DefaultPartSize || notice.Linked {
		return false
	}
	return !store.MayBeShared(entry.Key(notice.Path))
}
