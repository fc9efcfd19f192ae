package pace

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/calendar"
)

// These tests run on synctest's clock, which starts on Saturday, 1 January 2000, at 00:00 UTC.

func bandwidthLimit(perSecond float64) *Limit {
	return NewLimit(LimitOptions{Bandwidth: calendar.Timetable{{Hours: calendar.Always(), PerSecond: perSecond}}, Zone: time.UTC})
}

// load keeps an endpoint busy with uploads of one size.
type load struct {
	endpoint      *Endpoint
	perConnection float64 // bytes a second

	bytes, requests, inFlight, longest atomic.Int64
}

func newLoad(limits ...*Limit) *load {
	return &load{endpoint: NewEndpoint(Options{Limits: limits, Meters: Limits(limits).Meters()}), perConnection: 100e6}
}

func (l *load) upload(ctx context.Context, size int64) error {
	return l.endpoint.Do(ctx, size, func() error {
		l.requests.Add(1)
		l.inFlight.Add(1)
		defer l.inFlight.Add(-1)
		defer func(began time.Time) { l.longest.Store(max(l.longest.Load(), int64(time.Since(began)))) }(time.Now())
		for left := size; left > 0; left -= MeteredChunk {
			n := min(left, MeteredChunk)
			for _, meter := range l.endpoint.Meters {
				if err := meter.Take(ctx, Sent, int(n)); err != nil {
					return err
				}
			}
			l.bytes.Add(n)
			time.Sleep(time.Duration(float64(n) / l.perConnection * float64(time.Second)))
		}
		return Sleep(ctx, 60*time.Millisecond)
	})
}

func (l *load) start(t *testing.T, size int64) *load {
	var workers sync.WaitGroup
	t.Cleanup(workers.Wait)
	for range 100 {
		workers.Go(func() {
			for t.Context().Err() == nil {
				_ = l.upload(t.Context(), size) // it fails only when the test ends
			}
		})
	}
	return l
}

func wantRate(t *testing.T, what string, want float64, counts ...*atomic.Int64) {
	t.Helper()
	sum := func() (total float64) {
		for _, count := range counts {
			total += float64(count.Load())
		}
		return total
	}
	before := sum()
	time.Sleep(10 * time.Second)
	if got := (sum() - before) / 10; math.Abs(got/want-1) > 0.05 {
		t.Errorf("%s: %.0f a second, want %.0f", what, got, want)
	}
}

func TestBandwidthIsReachedAndNotPassed(t *testing.T) {
	for name, test := range map[string]struct {
		limit, perConnection float64
		size                 int64
	}{
		"small files":      {1e6, 100e6, 8 << 10},
		"parts":            {10e6, 100e6, 8 << 20},
		"parts, low limit": {100e3, 100e6, 8 << 20},
		"slow connections": {5e6, 1e6, 8 << 20},
	} {
		synctest.Test(t, func(t *testing.T) {
			l := newLoad(bandwidthLimit(test.limit))
			l.perConnection = test.perConnection
			l.start(t, test.size)
			time.Sleep(time.Second)
			for range 3 {
				wantRate(t, name, test.limit, &l.bytes)
			}
		})
	}
}

func TestALimitLeavesTheSlotsAloneAndLetsFreshChangesPass(t *testing.T) {
	for name, test := range map[string]struct {
		limit LimitOptions
		size  int64
	}{
		"bandwidth": {bandwidthLimit(200e3).LimitOptions, 8 << 20},
		"requests":  {LimitOptions{Requests: 5}, 1 << 10},
	} {
		synctest.Test(t, func(t *testing.T) {
			l := newLoad(NewLimit(test.limit)).start(t, test.size)
			time.Sleep(10 * time.Minute)
			if requests := l.endpoint.Capacity(test.size); requests > smallLimit {
				t.Errorf("%s: the capacity has moved to %d requests", name, requests)
			}
			// A part takes 42 s if it has the bandwidth to itself.
			if longest := time.Duration(l.longest.Load()); longest > 100*time.Second {
				t.Errorf("%s: a request took %s", name, longest)
			}
			began := time.Now()
			if err := l.upload(Urgent(t.Context()), 4<<10); err != nil || time.Since(began) > time.Second {
				t.Errorf("%s: a fresh change took %s: %v", name, time.Since(began), err)
			}
		})
	}
}

func TestJobsShareTheAgentsLimitAndKeepTheirOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		total := NewLimit(LimitOptions{Requests: 100})
		modest := newLoad(NewLimit(LimitOptions{Requests: 20}), total).start(t, 1)
		greedy := newLoad(NewLimit(LimitOptions{}), total).start(t, 1)
		wantRate(t, "both", 100, &modest.requests, &greedy.requests)
		wantRate(t, "the modest job", 20, &modest.requests)
	})
	synctest.Test(t, func(t *testing.T) {
		total := bandwidthLimit(4e6)
		modest := newLoad(bandwidthLimit(1e6), total).start(t, 8<<20)
		greedy := newLoad(NewLimit(LimitOptions{}), total).start(t, 32<<10)
		wantRate(t, "both", 4e6, &modest.bytes, &greedy.bytes)
		wantRate(t, "the modest job", 1e6, &modest.bytes)
	})
}

func TestAPausedJobHoldsUpNoOtherAndMakesNoBurst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		total := NewLimit(LimitOptions{Requests: 20})
		pause := &Switch{}
		paused := newLoad(NewLimit(LimitOptions{}), total)
		paused.endpoint.Gates = []Gate{pause}
		pause.Shut()
		other := newLoad(NewLimit(LimitOptions{}), total).start(t, 1)
		paused.start(t, 1)
		wantRate(t, "the other job", 20, &other.requests)
		pause.Open()
		wantRate(t, "both", 20, &other.requests, &paused.requests)
	})
}

func TestBandwidthFollowsTheTimetableInItsZone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLoad(NewLimit(LimitOptions{Zone: time.FixedZone("", 8*60*60), Bandwidth: calendar.Timetable{
			{Hours: calendar.Always(), PerSecond: 1e6},
			{Hours: calendar.Hours{Days: 1 << time.Friday, To: calendar.Day}, PerSecond: 10e3},
			{Hours: calendar.Hours{Days: 1 << time.Saturday, From: 8 * time.Hour, To: 8*time.Hour + time.Minute}, PerSecond: 200e3},
		}})).start(t, 1<<20)
		wantRate(t, "at 08:00", 200e3, &l.bytes)
		time.Sleep(55 * time.Second)
		wantRate(t, "at 08:01", 1e6, &l.bytes)
	})
}

func TestUploadsStopAtAPartWhenTheWindowShutsAndGoOnInTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := &Switch{}
		l := newLoad(bandwidthLimit(1e6))
		l.endpoint.Gates = []Gate{Switches{&Switch{}, gate}}
		shifts := calendar.Shifts{{Days: calendar.EveryDay, From: 23 * time.Hour, To: time.Minute}}
		gate.Follow(t.Context(), shifts, time.UTC, func(time.Time) {})
		l.start(t, 8<<20)
		time.Sleep(90 * time.Second)
		sent := l.bytes.Load()
		if l.inFlight.Load() != 0 || sent == 0 || sent%(8<<20) != 0 {
			t.Errorf("30 s after the end, %d parts are under way and %d bytes sent", l.inFlight.Load(), sent)
		}
		time.Sleep(23*time.Hour - 91*time.Second)
		if l.bytes.Load() != sent {
			t.Error("bytes were sent outside the window")
		}
		time.Sleep(time.Second)
		wantRate(t, "in the next window", 1e6, &l.bytes)
	})
}

func TestANightAtAShutGateIsNoOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := &Switch{}
		down := &entry.Failure{Class: entry.ThisEndpoint, Err: errors.New("down")}
		endpoint := NewEndpoint(Options{OutageTimeout: time.Minute, Gates: []Gate{gate}})
		endpoint.SetProbe(func(context.Context) error { return down })
		time.AfterFunc(10*time.Second, gate.Shut)
		time.AfterFunc(12*time.Hour, gate.Open)
		began := time.Now()
		err := endpoint.Do(t.Context(), 0, func() error { return down })
		tried := time.Since(began) - 12*time.Hour
		if !errors.Is(err, ErrGaveUp) || tried < 30*time.Second || tried > time.Minute {
			t.Errorf("it tried for %s more, and ended with %v", tried, err)
		}
	})
}
