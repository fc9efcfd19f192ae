package dir

import (
	"context"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
)

// flushTries take about three seconds.
const flushTries = 7

func (d *Destination) Flush(ctx context.Context) error { return d.fs.Flush(ctx) }

func (d *Destination) SyncAtFlush(key entry.Key) { d.fs.SyncAtFlush(entry.Path(key).Parent()) }

func (d *Destination) Finish(ctx context.Context) error {
	d.folders.clear()
	if err := retryUngated(ctx, d.fs.Relock); err != nil {
		return err
	}
	return d.Flush(ctx)
}

// retryUngated is for work that completes writes already made. Unlike a new write, it must
// not wait out a pause or a closed window, and it gets one try even if ctx has ended.
func retryUngated(ctx context.Context, work func() error) error {
	delays := pace.Backoff(50*time.Millisecond, 5*time.Second)
	for tries := 1; ; tries++ {
		err := work()
		if err == nil {
			return nil
		}
		if tries == flushTries || pace.Sleep(ctx, delays.NextBackOff()) != nil {
			// No one file is at fault, and none can be called stored until this succeeds.
			return &entry.Failure{Class: entry.ThisEndpoint, Err: err, Cure: entry.CureOf(classify(err))}
		}
	}
}
