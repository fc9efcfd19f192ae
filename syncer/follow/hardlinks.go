package follow

import (
	"context"
	"time"

	"sync-agent/syncer/pace"
)

// followHardLinks rests between its turns, so that a stream of events for a file with many names takes a tenth of the time at most.
func (f *Follower) followHardLinks(ctx context.Context) error {
	const shortestRest = 250 * time.Millisecond
	scanner := f.opts.Scanner
	for {
		select {
		case <-scanner.LinkedFilesChanged():
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		began := time.Now()
		needsFullScan, err := scanner.NoticeOtherNames()
		if err != nil {
			return err
		}
		if needsFullScan {
			f.RequestScan()
		}
		if err := pace.Sleep(ctx, max(shortestRest, 10*time.Since(began))); err != nil {
			return err
		}
	}
}
