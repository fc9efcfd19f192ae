package pace

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"sync-agent/syncer/calendar"
)

// saving is how much unused time a limit may make up for: 2% of ten seconds.
const saving = 200 * time.Millisecond

type LimitOptions struct {
	Bandwidth calendar.Timetable // bytes, in each direction
	Zone      *time.Location
	Requests  float64 // a second; zero is no limit
}

// Limit is a user's cap on the bytes and requests of the links that share it. It
// is their Meter, and also lets their requests in: see admit.go.
type Limit struct {
	LimitOptions
	requests *rate.Limiter
	flows    [Received + 1]flow
	lastHeld atomic.Int64 // when it last kept anything waiting, in Unix nanoseconds
	holding  atomic.Int64 // how many it keeps waiting now
}

// flow is one direction of a limit.
type flow struct {
	lanes [laneCount]lane

	mu        sync.Mutex
	minute    int64 // for which perSecond was looked up
	perSecond float64
	passed    *rate.Limiter // bytes on the connections
	promised  *rate.Limiter // bytes of the requests that were let in
}

func NewLimit(opts LimitOptions) *Limit {
	l := &Limit{LimitOptions: opts, requests: rate.NewLimiter(rate.Inf, 1)}
	if opts.Requests > 0 {
		l.requests = rate.NewLimiter(rate.Limit(opts.Requests), max(int(opts.Requests*saving.Seconds()), 1))
	}
	for i := range l.flows {
		for j := range laneCount {
			l.flows[i].lanes[j].turn = make(chan struct{}, 1)
		}
	}
	return l
}

// buckets are those of the rate that holds now, or nil while there is none.
func (l *Limit) buckets(direction Direction, now time.Time) (passed, promised *rate.Limiter) {
	f := &l.flows[direction]
	f.mu.Lock()
	defer f.mu.Unlock()
	if minute := now.Unix() / 60; minute != f.minute && len(l.Bandwidth) > 0 {
		f.minute = minute
		if perSecond := l.Bandwidth.At(now.In(l.Zone)); perSecond != f.perSecond {
			f.perSecond, f.passed, f.promised = perSecond, byteBucket(perSecond), byteBucket(perSecond)
		}
	}
	return f.passed, f.promised
}

func byteBucket(perSecond float64) *rate.Limiter {
	if perSecond == 0 {
		return nil
	}
	return rate.NewLimiter(rate.Limit(perSecond), int(min(max(perSecond*saving.Seconds(), MeteredChunk), 1<<30)))
}

func (l *Limit) Take(ctx context.Context, direction Direction, n int) error {
	for n > 0 {
		now := time.Now()
		passed, _ := l.buckets(direction, now)
		if passed == nil {
			break
		}
		piece := min(n, passed.Burst())
		if err := l.hold(ctx, passed.ReserveN(now, piece).DelayFrom(now)); err != nil {
			return err
		}
		n -= piece
	}
	return nil
}

func (l *Limit) hold(ctx context.Context, delay time.Duration) error {
	if delay <= 0 {
		return nil
	}
	l.holding.Add(1)
	defer l.holding.Add(-1)
	defer func() { l.lastHeld.Store(time.Now().UnixNano()) }()
	return Sleep(ctx, delay)
}

// Limits are all that apply to a link: first its job's own, then the agent's.
type Limits []*Limit

// Meters leaves out those that count no bytes, since metering has a cost.
func (limits Limits) Meters() (meters []Meter) {
	for _, limit := range limits {
		if len(limit.Bandwidth) > 0 {
			meters = append(meters, limit)
		}
	}
	return meters
}

// heldSince reports whether the limits, and not the endpoint, have set the pace since then.
func (limits Limits) heldSince(moment time.Time) bool {
	for _, limit := range limits {
		if limit.lastHeld.Load() > moment.UnixNano() {
			return true
		}
	}
	return false
}
