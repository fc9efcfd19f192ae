package catalog

import (
	"context"
	"time"

	"sync-agent/state/entry"
)

// eachHead visits the names of a job's heads before a time, which may be zero, newest first, until visit returns false.
func (h *History) eachHead(ctx context.Context, job jobFolder, before time.Time, visit func(name) bool) error {
	var after entry.Key
	if !before.IsZero() {
		after = job.key() + entry.Key(countdown(before.Add(-time.Nanosecond)))
	}
	return h.bucket.List(ctx, job.key(), after, false, func(objects []entry.Object, _ []entry.Key) bool {
		for _, head := range namesAmong(objects, job.key()) {
			if (before.IsZero() || head.written.Before(before)) && !visit(head) {
				return false
			}
		}
		return true
	})
}

// Newest is the last moment, or zero.
func (h *History) Newest(ctx context.Context) (newest time.Time, err error) {
	for _, job := range h.jobs {
		err := h.eachHead(ctx, job, time.Time{}, func(head name) bool {
			newest = latest(newest, head.written)
			return false
		})
		if err != nil {
			return time.Time{}, err
		}
	}
	return newest, nil
}

// Oldest is the first moment, or zero.
func (h *History) Oldest(ctx context.Context) (oldest time.Time, err error) {
	for _, job := range h.jobs {
		first, err := h.momentAfter(ctx, job, entry.Span{}, time.Unix(0, 0), time.Time{})
		if err != nil {
			return time.Time{}, err
		}
		if oldest.IsZero() || !first.IsZero() && first.Before(oldest) {
			oldest = first
		}
	}
	return oldest, nil
}

// momentAfter is firstAfter, or the first moment that a prune has left from then on.
func (h *History) momentAfter(ctx context.Context, job jobFolder, span entry.Span, after, before time.Time) (time.Time, error) {
	first, err := h.firstAfter(ctx, job, span, after, before)
	if first.IsZero() {
		return first, err
	}
	return job.records.keptFrom(first), err
}

// firstAfter is the time of the job's first head for any of the span between two times, or zero. The second may be zero too.
// A listing only goes back in time, so it bisects until a page reaches from one side to the other.
func (h *History) firstAfter(ctx context.Context, job jobFolder, span entry.Span, after, before time.Time) (first time.Time, err error) {
	const pageSize = 1000
	for {
		seen := 0
		err := h.eachHead(ctx, job, before, func(head name) bool {
			if !head.written.After(after) {
				return false
			}
			if overlap(head.span, span) {
				first = head.written
				seen++
			}
			return seen < pageSize
		})
		switch {
		case err != nil, first.IsZero(), 0 < seen && seen < pageSize, seen == 0 && !before.Before(first):
			return first, err
		case seen == 0:
			after = before.Add(-time.Nanosecond)
			before = first // that may be the answer already
		default:
			before = after.Add(first.Sub(after)/2 + time.Nanosecond)
		}
	}
}
