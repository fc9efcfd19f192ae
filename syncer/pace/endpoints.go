package pace

import (
	"slices"
	"time"
)

// Endpoints are those that a job's bytes cross: none, one, or two for a copy between buckets.
type Endpoints []*Endpoint

// diskWorkers keeps a copy between two directories busy.
const diskWorkers = 16

// Workers is how many transfers of this size to have under way: more than the
// endpoints have slots for, so that some are ready whenever a slot is freed or added.
func (endpoints Endpoints) Workers(size int64) int {
	if len(endpoints) == 0 {
		return diskWorkers
	}
	capacity := 0
	for _, endpoint := range endpoints {
		capacity += endpoint.Capacity(size)
	}
	return capacity + capacity/4 + 2
}

// FewDescriptors reports whether the job's share of the limit on open files allows only the least of everything.
func (endpoints Endpoints) FewDescriptors() bool {
	return slices.ContainsFunc(endpoints, func(endpoint *Endpoint) bool { return endpoint.fewDescriptors })
}

// Limited reports whether the user has limited their rates, at any time of the week.
func (endpoints Endpoints) Limited() bool {
	return slices.ContainsFunc(endpoints, func(endpoint *Endpoint) bool { return len(endpoint.Limits) > 0 })
}

func (endpoints Endpoints) Slow() bool { return slices.ContainsFunc(endpoints, (*Endpoint).Slow) }

// Crawling reports whether requests have been getting on since then, though none may
// have ended: at the pace of a user's limit, or over a network so slow that each takes long.
// One that hangs does not count, since it moves its bytes at once and is then cut.
func (endpoints Endpoints) Crawling(since time.Time) bool {
	return slices.ContainsFunc(endpoints, func(endpoint *Endpoint) bool {
		crawled := endpoint.lastCrawl.Load() > since.UnixNano()
		return crawled || endpoint.Limits.delayedSince(since) || endpoint.Limits.delayingNow()
	})
}

// Outage is the cause for which one of the endpoints is paused, or nil.
func (endpoints Endpoints) Outage() error {
	for _, endpoint := range endpoints {
		if cause := endpoint.Outage(); cause != nil {
			return cause
		}
	}
	return nil
}

// LastOutage is when the latest outage that is over began, or zero.
func (endpoints Endpoints) LastOutage() (began time.Time) {
	for _, endpoint := range endpoints {
		endpoint.mu.Lock()
		if endpoint.lastOutage.After(began) {
			began = endpoint.lastOutage
		}
		endpoint.mu.Unlock()
	}
	return began
}
