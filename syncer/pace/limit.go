package pace

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"sync-agent/syncer/calendar"
)

// burstTime is how much unused time a limit may make up for: 2% of ten seconds.
const burstTime = 200 * time.Millisecond

type LimitOptions struct {
	Bandwidth calendar.Timetable // bytes, in each direction
	Zone      *time.Location
	Requests  float64 // a second; zero is no limit
}

// Limit is a user's cap on the bytes and requests of the endpoints that share it.
// It is their Meter, and also lets their requests in.
type Limit struct {
	LimitOptions
	requests  *rate.Limiter
	flows     [Received + 1]flow
	lastDelay atomic.Int64 // when it last kept anything waiting, in Unix nanoseconds
	delaying  atomic.Int64 // how many it keeps waiting now
}

// flow is one direction of a limit.
type flow struct {
	lanes [laneCount]lane

	mu     sync.Mutex
	minute int64      // for which the timetable was last read
	share  float64    // of the timetable's rates
	rates  *byteRates // nil while there is no limit
}

// byteRates enforce one line of a timetable.
type byteRates struct {
	perSecond float64
	moved     *rate.Limiter // bytes on the connections
	admitted  *rate.Limiter // bytes of the requests that were let in, which do not show there at once
}

func newByteRates(perSecond float64) *byteRates {
	burst := int(min(max(perSecond*burstTime.Seconds(), MeteredChunk), 1<<30))
	return &byteRates{
		perSecond: perSecond,
		moved:     rate.NewLimiter(rate.Limit(perSecond), burst),
		admitted:  rate.NewLimiter(rate.Limit(perSecond), burst),
	}
}

// reserveSpare takes unused bandwidth for a request, and reports whether there was any.
func (r *byteRates) reserveSpare(now time.Time, size int64) bool {
	burst := r.moved.Burst()
	if r.moved.TokensAt(now) < float64(burst)/2 {
		return false
	}
	return r.admitted.AllowN(now, int(min(size, int64(burst))))
}

func NewLimit(opts LimitOptions) *Limit {
	l := &Limit{LimitOptions: opts, requests: rate.NewLimiter(rate.Inf, 1)}
	if opts.Requests > 0 {
		burst := max(int(opts.Requests*burstTime.Seconds()), 1)
		l.requests = rate.NewLimiter(rate.Limit(opts.Requests), burst)
	}
	for i := range l.flows {
		l.flows[i].share = 1
		for j := range laneCount {
			l.flows[i].lanes[j].turn = make(chan struct{}, 1)
		}
	}
	return l
}

// ShareWith leaves the limit an equal part of its bandwidth, where that holds for so many machines together.
func (l *Limit) ShareWith(machines int) {
	for i := range l.flows {
		f := &l.flows[i]
		f.mu.Lock()
		f.share = 1 / float64(machines)
		f.minute = 0 // the rate is worked out anew
		f.mu.Unlock()
	}
}

// ratesAt is nil while the timetable sets no limit.
func (l *Limit) ratesAt(direction Direction, now time.Time) *byteRates {
	f := &l.flows[direction]
	f.mu.Lock()
	defer f.mu.Unlock()
	minute := now.Unix() / 60
	if minute == f.minute || len(l.Bandwidth) == 0 {
		return f.rates
	}
	f.minute = minute
	perSecond := f.share * l.Bandwidth.At(now.In(l.Zone))
	switch {
	case perSecond == 0:
		f.rates = nil
	case f.rates == nil:
		f.rates = newByteRates(perSecond)
	case f.rates.perSecond != perSecond:
		f.rates = newByteRates(perSecond)
		f.rates.moved.AllowN(now, f.rates.moved.Burst()) // or each change would let a burst through
	}
	return f.rates
}

func (l *Limit) Take(ctx context.Context, direction Direction, n int) error {
	for n > 0 {
		now := time.Now()
		rates := l.ratesAt(direction, now)
		if rates == nil {
			break
		}
		piece := min(n, rates.moved.Burst())
		if err := l.delay(ctx, rates.moved.ReserveN(now, piece).DelayFrom(now)); err != nil {
			return err
		}
		n -= piece
	}
	return nil
}

// delay sleeps, and records that the limit is what sets the pace.
func (l *Limit) delay(ctx context.Context, duration time.Duration) error {
	if duration <= 0 {
		return nil
	}
	l.delaying.Add(1)
	defer l.delaying.Add(-1)
	defer func() { l.lastDelay.Store(time.Now().UnixNano()) }()
	return Sleep(ctx, duration)
}

// Limits are all that apply to an endpoint: first its job's own, then the agent's.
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

// delayedSince reports whether the limits, and not the endpoint, have set the pace since then.
func (limits Limits) delayedSince(moment time.Time) bool {
	return slices.ContainsFunc(limits, func(l *Limit) bool { return l.lastDelay.Load() > moment.UnixNano() })
}

func (limits Limits) delayingNow() bool {
	return slices.ContainsFunc(limits, func(l *Limit) bool { return l.delaying.Load() > 0 })
}
