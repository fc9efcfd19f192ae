package syncer

import (
	"context"
	"time"

	"sync-agent/state"
	"sync-agent/syncer/guard"
)

// isShard reports whether the job is a part of a fleet's. Its passes replace no old file's bytes,
// announce no departure and delete nothing: each of those waits for a ruling on the whole job.
func isShard(job *state.Job) bool { return job.Scope != "" }

// carryRuling takes the place of a shard's scan, whose findings are still in its state.
func (o *oneOffRun) carryRuling(ctx context.Context) error {
	r := o.run
	o.handler.DeletionsDone()
	if o.ruling.Overwrites != guard.NoVerdict {
		if err := r.overwrites.Carry(ctx, o.ruling.Overwrites); err != nil {
			return err
		}
	}
	if o.ruling.Claim != guard.ClaimNone {
		if err := r.workers.Reconciler.ClaimOrphans(ctx, o.ruling.Claim == guard.ClaimLost); err != nil {
			return err
		}
	}
	if err := o.recordDepartures(); err != nil {
		return err
	}
	// Only a shard whose scan has ended gets a ruling.
	o.scannedUntil = time.Now()
	if o.ruling.Deletions != guard.ReleaseNone {
		// After a kill, the catalog must not call a file live whose object has been deleted.
		if err := r.publish(ctx, o.scannedUntil); err != nil {
			return err
		}
		if err := r.deletions.Carry(o.ruling.Deletions, 0, o.ruling.GoneBy); err != nil {
			return err
		}
	}
	return o.workOff(ctx)
}

func (o *oneOffRun) recordDepartures() error {
	db := o.run.opts.State
	if o.ruling.NameUnstored {
		if err := db.NameUnstored(time.Now()); err != nil {
			return err
		}
	}
	if o.ruling.Announce {
		noneAlone := state.MassRule{IsMass: func(state.Deletions) bool { return false }}
		if err := db.Announce(o.ruling.GoneBy, time.Now(), noneAlone); err != nil {
			return err
		}
	}
	if o.ruling.MassDeparture {
		return db.MarkMassChange()
	}
	return nil
}
