package pace

import (
	"slices"
	"time"
)

// Links are the links that a job's bytes cross: none, one, or two for a copy between buckets.
type Links []*Link

// diskWorkers keeps a copy between two directories busy.
const diskWorkers = 16

// Workers is how many transfers of this size to have under way: more than the
// windows hold, so that some are ready whenever a window has room or grows.
func (links Links) Workers(size int64) int {
	if len(links) == 0 {
		return diskWorkers
	}
	capacity := 0
	for _, link := range links {
		capacity += link.Capacity(size)
	}
	return capacity + capacity/4 + 2
}

func (links Links) Slow() bool { return slices.ContainsFunc(links, (*Link).Slow) }

// Crawling reports whether requests have been getting on since then, though none may
// have ended: at the pace of a user's limit, or over a link so slow that each takes long.
// One that hangs does not count, since it moves its bytes at once and is then cut.
func (links Links) Crawling(since time.Time) bool {
	return slices.ContainsFunc(links, func(link *Link) bool {
		return link.crawled.Load() > since.UnixNano() || link.Limits.heldSince(since) ||
			slices.ContainsFunc(link.Limits, func(limit *Limit) bool { return limit.holding.Load() > 0 })
	})
}

// Outage is the cause for which one of the links is paused, or nil.
func (links Links) Outage() error {
	for _, link := range links {
		if cause := link.Outage(); cause != nil {
			return cause
		}
	}
	return nil
}

// LastOutage is when the latest outage that is over began, or zero.
func (links Links) LastOutage() (began time.Time) {
	for _, link := range links {
		link.mu.Lock()
		if link.lastOutage.After(began) {
			began = link.lastOutage
		}
		link.mu.Unlock()
	}
	return began
}
