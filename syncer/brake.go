package syncer

import (
	"context"
	"time"

	"sync-agent/state"
	"sync-agent/syncer/events"
	"sync-agent/syncer/pace"
)

// weighInterval is the longest that an overwrite waits for a verdict that could be given.
const weighInterval = 500 * time.Millisecond

// weighOverwrites is the daemon's. It has a goroutine of its own, since it may wait for the destination.
func (r *run) weighOverwrites(ctx context.Context) error {
	var told []Alarm
	var lastChange int64
	for {
		if err := pace.Sleep(ctx, weighInterval); err != nil {
			return err
		}
		if _, err := r.overwrites.Weigh(ctx, r.follower.ScannedUntil()); err != nil {
			return err
		}
		change := r.opts.State.Change()
		if change == lastChange {
			continue
		}
		lastChange = change
		var err error
		if told, err = r.tellOfAlarms(told); err != nil {
			return err
		}
	}
}

// tellOfAlarms updates the run's counts, and tells of the alarms that have begun or ended since the earlier ones.
func (r *run) tellOfAlarms(earlier []Alarm) ([]Alarm, error) {
	brake, err := ReadBrake(r.opts.State.Reader)
	if err != nil {
		return nil, err
	}
	r.tracker.SetBrake(brake.Held, brake.MassChange.Counts())
	alarms := brake.Alarms()
	for _, alarm := range NewAlarms(alarms, earlier) {
		r.tracker.Note(events.Trouble, "%s", alarm.Text)
	}
	if len(earlier) > 0 && len(alarms) == 0 {
		r.tracker.Note(events.Recovery, "no mass change is in question any more")
	}
	return alarms, nil
}

// settleOverwrites follows a one-off run's scan. A shard leaves them waiting for its fleet's verdict.
func (o *oneOffRun) settleOverwrites(ctx context.Context) error {
	for !o.handler.LeavesOverwrites {
		anyWaited, err := o.run.overwrites.Weigh(ctx, state.NextRun)
		if err != nil || !anyWaited {
			return err
		}
		if err := o.workOff(ctx); err != nil {
			return err
		}
	}
	return nil
}
