package schedule

import (
	"context"
	"fmt"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer"
	"sync-agent/syncer/events"
	"sync-agent/syncer/pace"
)

const longestRetryDelay = 30 * time.Minute

// Run makes a pass by hand, and further ones for as long as they fail and retries
// allows, each after a call of retrying. Its summary is that of them all.
func (r *Runner) Run(ctx context.Context, retrying func()) syncer.Summary {
	return r.run(ctx, start{by: state.ByHand, retrying: retrying})
}

// start is how a run begins.
type start struct {
	by           state.Starter
	retried      int // how many of its retries are used already
	acceptSource bool
	retrying     func() // may be nil
}

func (r *Runner) run(ctx context.Context, s start) syncer.Summary {
	first := time.Duration(r.RetryDelay)
	delays := pace.Backoff(first, max(first, longestRetryDelay))
	total := r.Pass(ctx, s.by, s.acceptSource)
	for retry := s.retried + 1; retry <= int(r.Retries) && ctx.Err() == nil && (total.Err != nil || unfinished(&total.Counts)); retry++ {
		cause := fmt.Sprintf("%d failed and %d are pending", total.Counts.Fail, total.Counts.Pending)
		if total.Err != nil {
			cause = entry.Explain(total.Err)
		}
		delay := delays.NextBackOff()
		r.Note(events.Note{Kind: events.Warning, Text: fmt.Sprintf("retry %d of %d in %s, as: %s", retry, r.Retries, delay.Round(time.Millisecond), cause)})
		r.outlook.Store(&Outlook{NextRun: time.Now().Add(delay)})
		err := pace.Sleep(ctx, delay)
		r.outlook.Store(nil)
		if err != nil {
			total.Err, total.Error = err, entry.Explain(err)
			break
		}
		if s.retrying != nil {
			s.retrying()
		}
		total = merge(total, r.Pass(ctx, state.ByRetry, s.acceptSource))
	}
	return total
}

// unfinished leaves out held deletions, which no retry would let through.
func unfinished(counts *entry.Counts) bool { return counts.Fail+counts.Pending > 0 }

// merge sums up a run and its retry so that each file is counted once.
func merge(before, retry syncer.Summary) syncer.Summary {
	earlier, later := &before.Counts, &retry.Counts
	total := retry
	total.Began, total.StartedBy, total.Started = before.Began, before.StartedBy, before.Started || retry.Started
	counts := &total.Counts
	if retry.Err != nil && later.Found < earlier.Found {
		// It broke off before it had seen all, so it only tells of what it mended.
		*counts = *earlier
		ofPending := min(later.OK, counts.Pending)
		ofFailed := min(later.OK-ofPending, counts.Fail)
		counts.OK, counts.Pending, counts.Fail = counts.OK+ofPending+ofFailed, counts.Pending-ofPending, counts.Fail-ofFailed
	} else {
		// What was sent before, the retry has skipped.
		sent := min(earlier.OK, later.Skip-later.Adopted-later.Kept)
		counts.OK, counts.Skip = later.OK+sent, later.Skip-sent
	}
	counts.Deleted, counts.Bytes = earlier.Deleted+later.Deleted, earlier.Bytes+later.Bytes
	counts.Copied = min(earlier.Copied+later.Copied, counts.OK)
	counts.XattrsDropped = min(earlier.XattrsDropped+later.XattrsDropped, counts.OK)
	counts.Adopted, counts.AdoptedBytes = min(earlier.Adopted+later.Adopted, counts.Skip-counts.Kept), earlier.AdoptedBytes+later.AdoptedBytes
	return total
}
