package scan

import (
	"context"
	"errors"
	"time"

	"sync-agent/state"
	"sync-agent/syncer/events"
	"sync-agent/syncer/pace"
)

// Persist repeats a listing until it works. It gives up only for broken state, or when ctx ends.
func Persist(ctx context.Context, tracker *events.Tracker, list func() error) error {
	delays := pace.Backoff(time.Second, 10*time.Minute)
	failing := tracker.NewObstacle("listing works again")
	defer failing.Drop()
	for {
		err := list()
		stateBroken := errors.Is(err, state.ErrState) && !errors.Is(err, state.ErrFull)
		if ctx.Err() != nil || stateBroken {
			return err
		}
		if err == nil {
			failing.Clear()
			return nil
		}
		failing.Raise(err)
		if err := pace.Sleep(ctx, delays.NextBackOff()); err != nil {
			return err
		}
	}
}
