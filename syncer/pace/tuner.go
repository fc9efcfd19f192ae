package pace

import "time"

const (
	// firstLimit is how many requests, of whatever size, may be in flight at the start.
	firstLimit = 16
	// Below smallLimit, fewer slots save nothing that matters.
	smallLimit = 32
	minLimit   = 2
	// requestCost is the bytes that a request counts for besides its body.
	requestCost = 64 << 10
	// A request this slow risks a server's time-out and loses much when it is cut.
	tooSlow       = 30 * time.Second
	shortestRound = 30 * time.Millisecond
	// A server that can answer this soon needs few requests in flight, and more cost CPU time.
	nearbyLatency = 3 * time.Millisecond
	// Slow start ends at the first reply that takes longer than this.
	slowStartLatency = time.Second
	longestRest      = 32 // rounds
	// A small request that takes this many times as long as the fastest has most likely waited in a queue.
	// A new connection's handshakes alone can make it four.
	queuedFactor = 8
)

// tuner finds the number of slots past which more stop helping. It measures the
// throughput of a round, tries another limit for the next, and keeps it if that
// paid. Latency alone would mislead: a real service's varies whatever the load.
// So signs of a queue only end slow start, and tilt those trials towards fewer slots.
type tuner struct {
	limit   int
	ceiling int
	fixed   bool
	round   round
	rate    float64 // bytes a second in the last saturated round
	fastest time.Duration

	slowStart bool // as in TCP, the limit grows with each reply
	measured  bool // a round has been judged

	previous int  // the limit to return to, while another is on trial
	downward bool // the direction of the next trial
	cautious bool // the server is near, slow or has pushed back, so steps up are small
	rest     int  // rounds until the next trial
	lastRest int
}

// round gathers the requests that began under one limit.
type round struct {
	id          int
	began       time.Time
	saturated   bool // some request had to wait, so the limit mattered
	weight      int
	refused     int
	queued      int // the weight of those that seem to have waited in a queue
	work        float64
	slotSeconds float64
}

func (r *round) hasQueue() bool { return 4*r.queued > r.weight }

// newTuner keeps to fixed slots, unless that is zero.
func newTuner(fixed, ceiling int) tuner {
	if fixed > 0 {
		return tuner{limit: min(fixed, ceiling), fixed: true}
	}
	return tuner{limit: min(firstLimit, ceiling), ceiling: min(MaxSlots, ceiling), slowStart: true}
}

func (t *tuner) succeeded(s *slot, now time.Time) {
	latency := now.Sub(s.began)
	if latency < nearbyLatency {
		t.cautious = true
	}
	if t.fastest == 0 || latency < t.fastest {
		t.fastest = latency
	}
	r := &t.round
	queued := r.saturated && s.size <= smallRequest && latency > queuedFactor*t.fastest
	if queued {
		r.queued += s.weight
	}
	if t.slowStart {
		t.growQuickly(s, latency, queued, now)
		return
	}
	r.weight += s.weight
	r.work += float64(s.size + requestCost)
	r.slotSeconds += latency.Seconds() * float64(s.weight)
	// By Little's law, which needs no wait for the older requests to drain.
	rate := float64(t.limit) * r.work / r.slotSeconds
	enoughSamples := r.weight >= t.neededSamples() && now.Sub(r.began) >= shortestRound
	switch {
	case latency > tooSlow && r.saturated:
		t.rate = rate
		t.halve(now)
	case !enoughSamples:
	case r.saturated:
		t.beginRound(t.nextLimit(rate), now)
		t.rate = rate
	default:
		t.previous = 0
		t.beginRound(t.limit, now)
	}
}

// neededSamples are more where there is a queue: the first replies are then those that have jumped it.
func (t *tuner) neededSamples() int {
	if t.round.hasQueue() {
		return 4 * t.limit
	}
	return max(t.limit/2, 8)
}

// growQuickly raises the limit fourfold with each round trip, for as long as replies come quickly.
func (t *tuner) growQuickly(s *slot, latency time.Duration, queued bool, now time.Time) {
	slowReply := latency > slowStartLatency
	switch {
	case t.cautious, slowReply, t.limit == t.ceiling, t.round.queued >= firstLimit:
		t.slowStart = false
		if slowReply && s.weight == 1 {
			t.cautious = true
		}
		t.beginRound(t.limit, now)
	case t.round.saturated && !queued:
		t.limit = min(t.limit+3*s.weight, t.ceiling)
	}
}

// makeRoom keeps a run of large requests from starting with only a few in flight.
func (t *tuner) makeRoom(weight int) {
	if !t.measured {
		t.limit = max(t.limit, min(firstLimit*weight, t.ceiling))
	}
}

// nextLimit judges a finished round and picks the limit for the following one.
func (t *tuner) nextLimit(rate float64) int {
	t.measured = true
	onTrial := t.previous != 0
	if !onTrial {
		if t.rest > 0 {
			t.rest--
			return t.limit
		}
		return t.beginTrial()
	}
	if rate >= t.neededGain()*t.rate {
		t.lastRest = 0
		return t.beginTrial()
	}
	limit := t.previous
	t.endTrials()
	return limit
}

// neededGain is the factor on the throughput at which the limit on trial is kept. A step up must win a
// share of what it could, and a step down may lose next to nothing. A queue tilts both towards fewer slots.
func (t *tuner) neededGain() float64 {
	step := float64(t.limit-t.previous) / float64(t.previous)
	switch {
	case t.round.hasQueue():
		return 1 + step/2
	case step > 0:
		return 1 + step/5
	}
	return 0.97
}

func (t *tuner) beginTrial() (limit int) {
	switch {
	case t.downward:
		limit = min(t.limit, max(t.limit*2/3, smallLimit))
	case t.cautious:
		limit = min(t.limit+t.limit/4+1, t.ceiling)
	default:
		limit = min(2*t.limit, t.ceiling)
	}
	t.previous = t.limit
	if limit == t.limit {
		t.endTrials()
	}
	return limit
}

// endTrials rests for a while, and then turns the other way.
func (t *tuner) endTrials() {
	t.previous = 0
	t.lastRest = min(2*t.lastRest+1, longestRest)
	t.rest = t.lastRest
	// New connections make a first step up look worse than it is: it gets a second try.
	t.downward = !t.downward && t.lastRest > 1
}

// pushedBack halves the limit, unless refusals are too rare to be about load.
func (t *tuner) pushedBack(s *slot, now time.Time) {
	t.round.refused += s.weight
	if t.round.refused*16 >= t.limit {
		t.halve(now)
	}
}

func (t *tuner) halve(now time.Time) {
	t.slowStart = false
	t.measured = true
	t.cautious = true
	t.previous = 0
	t.downward = false
	t.rest = 2
	t.beginRound(max(t.limit/2, minLimit), now)
}

func (t *tuner) beginRound(limit int, now time.Time) {
	t.limit = limit
	t.round = round{id: t.round.id + 1, began: now}
}

// restartRound drops the round's measurements, which a user's limit has made meaningless.
func (t *tuner) restartRound(now time.Time) {
	t.slowStart = false
	t.round = round{id: t.round.id, began: now, refused: t.round.refused}
}
