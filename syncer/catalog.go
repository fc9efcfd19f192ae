package syncer

import (
	"context"
	"time"

	"github.com/dustin/go-humanize/english"

	"sync-agent/syncer/catalog"
	"sync-agent/syncer/events"
	"sync-agent/syncer/queue"
)

func (r *run) keepsCatalog() bool { return r.opts.Catalog != nil && !r.opts.Catalog.Off }

// waitsForYoung is true if a file that is too young to send may be the new name of one that has gone.
func (r *run) waitsForYoung() bool { return r.opts.Settings.Policy.Mirror || r.keepsCatalog() }

func (r *run) wireCatalog(schedule queue.Schedule) error {
	opts := &r.opts
	if opts.Restore != nil {
		opts.Restore.Attach(catalog.Run{Tracker: r.tracker, State: opts.State})
	}
	if opts.Catalog == nil {
		return nil
	}
	r.keeper = catalog.NewKeeper(catalog.Keeper{
		Settings:    *opts.Catalog,
		State:       opts.State,
		Destination: opts.Destination,
		Tracker:     r.tracker,
		IsMass:      opts.Settings.MaxDeletes.Holds,
		Continuous:  schedule.Continuous,
	}, r.job)
	r.auditor.Review = r.reviewCatalog
	needsAudit, err := r.keeper.NeedsAudit()
	if needsAudit {
		r.job.Audited = time.Time{} // the run begins with an audit, and so with a review
	}
	return err
}

func (r *run) reviewCatalog(ctx context.Context) error {
	tookUp, err := r.keeper.Review(ctx)
	switch {
	case !tookUp:
	case r.follower != nil:
		r.follower.RequestScan() // those so far had no records to miss
	default:
		r.scanner.AtStart.IndexEmpty = false
	}
	return err
}

// publish writes the catalog, with the departures of what was gone by the given time. That may be zero.
func (r *run) publish(ctx context.Context, goneBy time.Time) error {
	if r.keeper == nil {
		return nil
	}
	if r.opts.Settings.DryRun {
		return r.foreseePublish()
	}
	return r.keeper.Publish(ctx, catalog.Departures{GoneBy: goneBy, Known: time.Now()})
}

// tellOfInherited is for a job that is no mirror, and so has no hold to show for them. It returns their number.
func (r *run) tellOfInherited(toldOf int64) (int64, error) {
	if !r.keepsCatalog() || r.opts.Settings.Policy.Mirror || r.opts.Catalog.Archive {
		return 0, nil
	}
	absent, err := r.opts.State.AbsentAndInherited()
	if absent > toldOf {
		r.tracker.Note(events.Warning, "the source lacks %s of the job's catalog. A restore still brings them back, "+
			"as this may be an incomplete copy of the tree; if they were deleted, run agent confirm-deletes", english.Plural(int(absent), "file", ""))
	}
	return absent, err
}
