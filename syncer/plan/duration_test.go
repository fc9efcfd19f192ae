package plan

import (
	"math"
	"testing"
	"time"

	"sync-agent/syncer/calendar"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

func loadOf(count, size int64) store.Load {
	var forecast store.Forecast
	for range count {
		forecast.Move(size, false)
	}
	forecast.Count(store.PutRequest, count)
	return forecast.Load()
}

func limitedTo(steps ...calendar.Step) []pace.LimitOptions {
	return []pace.LimitOptions{{Bandwidth: steps}}
}

func TestEstimate(t *testing.T) {
	const hour, megabyte = 3600.0, 1e6
	mondayNoon := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	hourOfBytes := loadOf(36, 100*megabyte) // at 1 MB/s
	small := loadOf(100_000, 0)
	always := func(rate float64) calendar.Step { return calendar.Step{Hours: calendar.Always(), PerSecond: rate} }
	daily := func(from, to time.Duration) calendar.Hours {
		return calendar.Hours{Days: calendar.EveryDay, From: from * time.Hour, To: to * time.Hour}
	}
	for name, test := range map[string]struct {
		model            Model
		elapsed, waiting float64
	}{
		"the link's rate":          {model: Model{Load: hourOfBytes, Link: Link{Total: megabyte}}, elapsed: hour},
		"headers take bandwidth":   {model: Model{Load: small, Link: Link{Total: 1024}}, elapsed: 100_000},
		"round trips, in 10 slots": {model: Model{Load: small, Link: Link{RoundTrip: 0.1}}, elapsed: 1000},
		"10 slow connections":      {model: Model{Load: hourOfBytes, Link: Link{PerConnection: megabyte}}, elapsed: hour / 10},
		"one body on one of them":  {model: Model{Load: loadOf(1, 100*megabyte), Link: Link{PerConnection: megabyte}}, elapsed: 100},
		"a slow source":            {model: Model{Load: hourOfBytes, Link: Link{Total: 1e12}, Pass: time.Minute}, elapsed: 60},
		"a limit on requests":      {model: Model{Load: small, Limits: []pace.LimitOptions{{Requests: 50}, {}}}, elapsed: 2000},
		"a limit below the link":   {model: Model{Load: hourOfBytes, Link: Link{Total: 9 * megabyte}, Limits: limitedTo(always(megabyte))}, elapsed: hour},
		"a limit above the link":   {model: Model{Load: hourOfBytes, Link: Link{Total: megabyte}, Limits: limitedTo(always(9 * megabyte))}, elapsed: hour},
		"probed bytes and requests take turns": {
			model: Model{Load: hourOfBytes, Link: Link{Probed: true, Total: megabyte, Requests: 0.01}}, elapsed: 2 * hour,
		},
		"a timetable": {
			model:   Model{Load: hourOfBytes, Limits: limitedTo(calendar.Step{Hours: daily(12, 13), PerSecond: megabyte / 2}, always(2*megabyte))},
			elapsed: 1.25 * hour,
		},
		"a probe that has only met the limit": {
			model: Model{
				Load: hourOfBytes, Link: Link{Probed: true, Total: 0.45 * megabyte},
				Limits: limitedTo(calendar.Step{Hours: daily(12, 13), PerSecond: megabyte / 2}, always(2*megabyte)),
			},
			elapsed: 1.25 * hour,
		},
		"a window": {
			model:   Model{Load: hourOfBytes, Link: Link{Total: megabyte / 10}, Window: calendar.Shifts{daily(22, 6)}},
			elapsed: 36 * hour, waiting: 26 * hour,
		},
		"a hundred and a half nights": {
			model:   Model{Load: hourOfBytes, Link: Link{Total: megabyte / 100.5}, Window: calendar.Shifts{daily(22, 23)}},
			elapsed: (100*24 + 10.5) * hour, waiting: (100*23 + 10) * hour,
		},
	} {
		model := test.model
		model.Start = mondayNoon
		model.InFlight = func(int64) int { return 10 }
		got := model.Estimate()
		isNear := func(got, want float64) bool { return math.Abs(got-want) <= want/1000 }
		if !isNear(got.Elapsed, test.elapsed) || !isNear(got.Waiting, test.waiting) {
			t.Errorf("%s: got %+v, want %v s with %v s of waiting", name, got, test.elapsed, test.waiting)
		}
	}
}

func TestARunBeginsWithFewRequests(t *testing.T) {
	// 16 requests, then 64, then all that are left: each round takes as long as one body.
	model := Model{Load: loadOf(100, 1e6), Link: Link{PerConnection: 1e5}, InFlight: func(int64) int { return 100 }}
	if got := model.Estimate().Elapsed; math.Abs(got-30) > 0.001 {
		t.Errorf("got %v s", got)
	}
}
