package pace

import "time"

const (
	// A window opens with room for this many requests, of whatever size.
	firstLimit = 16
	// Below this, a narrower window saves nothing that matters.
	smallLimit = 32
	minLimit   = 2
	// requestCost is the bytes that a request counts for besides its body.
	requestCost = 64 << 10
	// A request this slow risks a server's time-out and loses much when it is cut.
	tooSlow       = 30 * time.Second
	shortestRound = 30 * time.Millisecond
	// A server that can answer this soon needs few requests in flight, and more cost CPU time.
	nextDoor    = 3 * time.Millisecond
	quickReply  = time.Second
	longestRest = 32
)

// tuner finds the number of slots past which more stop helping. It measures the
// throughput of a round, tries another limit for the next, and keeps it if that
// paid. Latency alone would mislead: a real service's varies whatever the load.
type tuner struct {
	limit int
	most  int
	fixed bool
	round round
	rate  float64 // bytes a second in the last crowded round

	rushing, judged bool

	before   int  // the limit to return to, while another is on trial
	downward bool // the direction of the next trial
	wary     bool // the server is near, slow or has pushed back, so steps up are small
	rest     int  // rounds until the next trial
	lastRest int
}

// round gathers the requests that began under one limit.
type round struct {
	id          int
	began       time.Time
	crowded     bool // some request had to wait, so the limit mattered
	weight      int
	refused     int
	work        float64
	slotSeconds float64
}

func newTuner(fixed, most int) tuner {
	if fixed > 0 {
		return tuner{limit: min(fixed, most), fixed: true}
	}
	return tuner{limit: min(firstLimit, most), most: min(MaxSlots, most), rushing: true}
}

func (t *tuner) succeeded(s *slot, now time.Time) {
	latency := now.Sub(s.began)
	if t.wary = t.wary || latency < nextDoor; t.rushing {
		t.rush(s, latency, now)
		return
	}
	r := &t.round
	r.weight += s.weight
	r.work += float64(s.size + requestCost)
	r.slotSeconds += latency.Seconds() * float64(s.weight)
	// By Little's law, which needs no wait for the older requests to drain.
	rate := float64(t.limit) * r.work / r.slotSeconds
	switch {
	case latency > tooSlow && r.crowded:
		t.rate = rate
		t.retreat(now)
	case r.weight < max(t.limit/2, 8) || now.Sub(r.began) < shortestRound:
	case r.crowded:
		t.begin(t.next(rate), now)
		t.rate = rate
	default:
		t.before = 0
		t.begin(t.limit, now)
	}
}

// rush widens a new window fourfold with each round trip, for as long as replies come quickly.
func (t *tuner) rush(s *slot, latency time.Duration, now time.Time) {
	if t.wary || latency > quickReply || t.limit == t.most {
		t.rushing, t.wary = false, t.wary || latency > quickReply && s.weight == 1
		t.begin(t.limit, now)
	} else if t.round.crowded {
		t.limit = min(t.limit+3*s.weight, t.most)
	}
}

// makeRoom keeps a window that has not been judged yet from opening with only a few parts.
func (t *tuner) makeRoom(weight int) {
	if !t.judged {
		t.limit = max(t.limit, min(firstLimit*weight, t.most))
	}
}

// next judges a finished round and picks the limit for the following one.
func (t *tuner) next(rate float64) int {
	t.judged = true
	if t.before == 0 {
		if t.rest > 0 {
			t.rest--
			return t.limit
		}
		return t.trial()
	}
	// A step up must win a fifth of what it could; a step down may lose next to nothing.
	needed := 0.97
	if t.limit > t.before {
		needed = 1 + 0.2*float64(t.limit-t.before)/float64(t.before)
	}
	if rate >= needed*t.rate {
		t.lastRest = 0
		return t.trial()
	}
	limit := t.before
	t.turnAround()
	return limit
}

func (t *tuner) trial() int {
	limit := min(2*t.limit, t.most)
	if t.downward {
		limit = min(t.limit, max(t.limit*2/3, smallLimit))
	} else if t.wary {
		limit = min(t.limit+t.limit/4+1, t.most)
	}
	t.before = t.limit
	if limit == t.limit {
		t.turnAround()
	}
	return limit
}

func (t *tuner) turnAround() {
	t.lastRest = min(2*t.lastRest+1, longestRest)
	t.before, t.rest = 0, t.lastRest
	// New connections make a first step up look worse than it is: it gets a second try.
	t.downward = !t.downward && t.lastRest > 1
}

// pushedBack halves the limit, unless refusals are too rare to be about load.
func (t *tuner) pushedBack(s *slot, now time.Time) {
	if t.round.refused += s.weight; t.round.refused*16 >= t.limit {
		t.retreat(now)
	}
}

func (t *tuner) retreat(now time.Time) {
	t.rushing, t.judged = false, true
	t.before, t.downward, t.wary, t.rest = 0, false, true, 2
	t.begin(max(t.limit/2, minLimit), now)
}

func (t *tuner) begin(limit int, now time.Time) {
	t.limit, t.round = limit, round{id: t.round.id + 1, began: now}
}
