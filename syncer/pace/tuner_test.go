package pace

import (
	"math/rand/v2"
	"testing"
	"time"
)

// simulatedServer serves small requests with every slot always in use, on a clock of its own.
type simulatedServer struct {
	latency    time.Duration // of a request that has the server to itself
	perSecond  float64       // requests that it can carry
	throttleAt int           // it refuses what is in flight beyond this many; zero for never
	jitter     float64
}

// run gives the share of the possible throughput that the tuner reached, its mean limit, and the share of requests refused.
func (l simulatedServer) run(t *tuner, now *time.Time) (used, meanLimit, refused float64) {
	const requests = 100_000
	dice := rand.New(rand.NewPCG(1, 2))
	began := *now
	for range requests {
		latency := max(l.latency.Seconds(), float64(t.limit)/l.perSecond) * (1 + l.jitter*(2*dice.Float64()-1))
		*now = now.Add(time.Duration(latency / float64(t.limit) * float64(time.Second)))
		meanLimit += float64(t.limit) / requests
		s := &slot{weight: 1, began: now.Add(-time.Duration(latency * float64(time.Second)))}
		t.round.saturated = true
		if l.throttleAt > 0 && dice.IntN(t.limit) >= l.throttleAt {
			refused++
			t.pushedBack(s, *now)
		} else {
			t.succeeded(s, *now)
		}
	}
	possible := min(l.perSecond, MaxSlots/l.latency.Seconds())
	if l.throttleAt > 0 {
		possible = min(possible, float64(l.throttleAt)/l.latency.Seconds())
	}
	return (requests - refused) / now.Sub(began).Seconds() / possible, meanLimit, refused / requests
}

func TestTunerFillsAServerWithoutFloodingIt(t *testing.T) {
	for name, test := range map[string]struct {
		server           simulatedServer
		minUse, maxLimit float64
	}{
		"far":        {simulatedServer{latency: 100 * time.Millisecond, perSecond: 1e6}, 0.9, MaxSlots},
		"far, noisy": {simulatedServer{latency: 100 * time.Millisecond, perSecond: 1e6, jitter: 0.8}, 0.8, MaxSlots},
		"middling":   {simulatedServer{latency: 50 * time.Millisecond, perSecond: 3000, jitter: 0.2}, 0.9, 300},
		"near":       {simulatedServer{latency: time.Millisecond, perSecond: 5000, jitter: 0.2}, 0.9, 2 * smallLimit},
		"crawling":   {simulatedServer{latency: time.Second, perSecond: 0.5}, 0.9, smallLimit},
		"throttling": {simulatedServer{latency: 50 * time.Millisecond, perSecond: 1e6, throttleAt: 20}, 0.6, 20},
	} {
		tuner := newTuner(0, MaxSlots)
		now := time.Unix(0, 0)
		used, limit, refused := test.server.run(&tuner, &now)
		if used < test.minUse || limit > test.maxLimit+0.01 || refused > 0.05 {
			t.Errorf("%s: it used %.2f of the server with %.0f slots, and %.3f of its requests were refused",
				name, used, limit, refused)
		}
	}
}

func TestSlowStartGrowsAsFastAsRepliesAllow(t *testing.T) {
	for latency, want := range map[time.Duration]int{
		time.Millisecond:      firstLimit,
		30 * time.Millisecond: MaxSlots,
		2 * time.Second:       firstLimit,
	} {
		tuner := newTuner(0, MaxSlots)
		now := time.Unix(0, 0)
		for replies := 0; tuner.slowStart && replies < 200; replies++ {
			tuner.round.saturated = true
			tuner.succeeded(&slot{weight: 1, began: now.Add(-latency)}, now)
		}
		if tuner.limit != want {
			t.Errorf("with replies in %s the limit grew to %d slots, want %d", latency, tuner.limit, want)
		}
	}
}

func TestTunerRecoversWhenThrottlingEnds(t *testing.T) {
	tuner := newTuner(0, MaxSlots)
	now := time.Unix(0, 0)
	server := simulatedServer{latency: 50 * time.Millisecond, perSecond: 1e6, throttleAt: 4, jitter: 0.2}
	server.run(&tuner, &now)
	server.throttleAt = 0
	if used, limit, _ := server.run(&tuner, &now); used < 0.6 {
		t.Errorf("it used %.2f of the server with %.0f slots", used, limit)
	}
}

func TestTunerKeepsFewRequestsInAServersQueue(t *testing.T) {
	tuner := newTuner(0, MaxSlots)
	now := time.Unix(0, 0)
	server := simulatedServer{latency: 5 * time.Millisecond, perSecond: 600, jitter: 0.8}
	tuner.succeeded(&slot{weight: 1, began: now.Add(-server.latency)}, now) // a run's first request is alone
	if used, limit, _ := server.run(&tuner, &now); used < 0.9 || limit > 1.5*smallLimit {
		t.Errorf("it used %.2f of the server with %.0f slots", used, limit)
	}
}

func TestOneQuickReplyDoesNotHoldTheTunerBack(t *testing.T) {
	tuner := newTuner(0, MaxSlots)
	now := time.Unix(0, 0)
	tuner.succeeded(&slot{weight: 1, began: now.Add(-5 * time.Millisecond)}, now)
	server := simulatedServer{latency: 100 * time.Millisecond, perSecond: 1e6, jitter: 0.5}
	if used, limit, _ := server.run(&tuner, &now); used < 0.8 {
		t.Errorf("it used %.2f of the server with %.0f slots", used, limit)
	}
}
