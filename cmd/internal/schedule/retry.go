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
	first := time.Duration(r.timing.RetryDelay)
	delays := pace.Backoff(first, max(first, longestRetryDelay))
	total := r.pass(ctx, s.by, s.acceptSource)
	for retry := s.retried + 1; retry <= int(r.timing.Retries); retry++ {
		failed := total.Err != nil || hasRetryable(&total.Counts)
		if !failed || ctx.Err() != nil {
			break
		}
		if err := r.waitToRetry(ctx, retry, delays.NextBackOff(), &total); err != nil {
			total.Err = err
			total.Error = entry.Explain(err)
			break
		}
		if s.retrying != nil {
			s.retrying()
		}
		total = Merge(total, r.pass(ctx, state.ByRetry, s.acceptSource))
	}
	return total
}

func (r *Runner) waitToRetry(ctx context.Context, retry int, delay time.Duration, failed *syncer.Summary) error {
	cause := fmt.Sprintf("%d failed and %d are pending", failed.Counts.Fail, failed.Counts.Pending)
	if failed.Err != nil {
		cause = entry.Explain(failed.Err)
	}
	text := fmt.Sprintf("retry %d of %d in %s, as: %s", retry, r.timing.Retries, delay.Round(time.Millisecond), cause)
	r.note(events.Note{Kind: events.Warning, Text: text})
	r.outlook.Store(&Outlook{NextRun: time.Now().Add(delay)})
	defer r.outlook.Store(nil)
	return pace.Sleep(ctx, delay)
}

// hasRetryable leaves out what is held, which no retry would let through.
func hasRetryable(counts *entry.Counts) bool {
	return counts.Pending > 0 || counts.Fail > counts.OverwritesHeld
}

// Merge sums up a run and its retry so that each file is counted once.
func Merge(before, retry syncer.Summary) syncer.Summary {
	total := retry
	total.Began = before.Began
	total.StartedBy = before.StartedBy
	total.Started = before.Started || retry.Started

	earlier, later := &before.Counts, &retry.Counts
	counts := &total.Counts
	endedEarly := retry.Err != nil && later.Found < earlier.Found
	if endedEarly {
		// The retry did not see every file, so only the ones that it sent change the earlier counts.
		*counts = *earlier
		werePending := min(later.OK, earlier.Pending)
		hadFailed := min(later.OK-werePending, earlier.Fail)
		counts.OK += werePending + hadFailed
		counts.Pending -= werePending
		counts.Fail -= hadFailed
	} else {
		// The retry counts what was sent before as skipped.
		sentBefore := min(earlier.OK, later.Skip-later.Adopted-later.Kept)
		counts.OK += sentBefore
		counts.Skip -= sentBefore
	}
	counts.Deleted = earlier.Deleted + later.Deleted
	counts.Bytes = earlier.Bytes + later.Bytes
	counts.Copied = min(earlier.Copied+later.Copied, counts.OK)
	counts.HeadersDropped = min(earlier.HeadersDropped+later.HeadersDropped, counts.OK)
	counts.XattrsDropped = min(earlier.XattrsDropped+later.XattrsDropped, counts.OK)
	counts.Adopted = min(earlier.Adopted+later.Adopted, counts.Skip-counts.Kept)
	counts.AdoptedBytes = earlier.AdoptedBytes + later.AdoptedBytes
	return total
}
