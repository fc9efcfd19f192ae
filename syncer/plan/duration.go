package plan

import (
	"math"
	"time"

	"sync-agent/syncer/calendar"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

// Link is what is known of the way to the destination. A zero is not known, and holds nothing back.
type Link struct {
	RoundTrip float64 `json:"round_trip_seconds,omitempty"`
	// PerConnection and Total are in bytes a second.
	PerConnection float64 `json:"connection_rate,omitempty"`
	Total         float64 `json:"rate,omitempty"`
	// Requests is how many small ones a second this machine, the link and the server manage together.
	Requests float64 `json:"request_rate,omitempty"`
	// Probed says that the rates were measured at the model's Start, and so under its limits.
	Probed bool `json:"-"`
}

// Model says how long a run takes. Several things can set its pace, and at each moment the slowest does:
//
//   - the slots: each request holds one for a round trip, and for as long as its body takes on one connection
//   - the link: bytes and requests take turns at it
//   - the pass over the source, which the dry run has just made
//   - each limit, by its timetable
//
// Outside the window nothing moves.
type Model struct {
	Load store.Load
	Link Link
	// InFlight is the most requests of a size that can be under way.
	InFlight func(size int64) int
	Pass     time.Duration
	Limits   []pace.LimitOptions
	Window   calendar.Shifts
	// Start is in the zone of the window and the limits.
	Start time.Time
}

// Estimate is in seconds.
type Estimate struct {
	// Elapsed includes Waiting, which is spent outside the window.
	Elapsed, Waiting float64
}

const (
	minutesInWeek = 7 * 24 * 60
	// loneRoundTrips overlap with no transfer: the check of the destination, the look at what it has, and the catalog.
	loneRoundTrips = 3
)

// Estimate goes through the calendar minute by minute, and does in each the share of the work that fits.
func (m *Model) Estimate() (estimate Estimate) {
	slots := max(m.slotSeconds(), m.longestTransfer())
	rampUp := m.rampUp()
	left := 1.0
	now := m.Start
	var repeated bool
	for minute := 0; ; minute++ {
		if minute%minutesInWeek == 0 && left < 1 && !repeated { // the weeks that follow are like those so far
			repeats := math.Floor(left / (1 - left))
			left -= repeats * (1 - left)
			estimate.Elapsed *= 1 + repeats
			estimate.Waiting *= 1 + repeats
			repeated = true
		}
		next := calendar.NextMinute(now)
		span := next.Sub(now).Seconds()
		if m.Window.Contains(now) {
			whole := m.secondsAt(now, slots, rampUp)
			if left*whole <= span {
				estimate.Elapsed += left * whole
				return estimate
			}
			left -= span / whole
		} else {
			estimate.Waiting += span
		}
		estimate.Elapsed += span
		now = next
	}
}

// secondsAt is how long all the work would take under the limits of that moment.
func (m *Model) secondsAt(moment time.Time, slots, rampUp float64) float64 {
	bandwidth, requestRate := m.limitsAt(moment)
	unlimited := max(slots, m.linkSeconds(bandwidth)) + rampUp
	transfers := max(unlimited, at(m.wireBytes(), bandwidth), at(m.requests(), requestRate))
	return max(transfers+loneRoundTrips*m.Link.RoundTrip, m.Pass.Seconds())
}

// at is the time for an amount at a rate, of which zero is no limit.
func at(amount, perSecond float64) float64 {
	if perSecond == 0 {
		return 0
	}
	return amount / perSecond
}

func (m *Model) requests() float64 { return float64(m.Load.AllRequests()) }

func (m *Model) wireBytes() float64 {
	return float64(m.Load.AllBodies().Bytes) + m.requests()*pace.HeaderBytes
}

func (m *Model) limitsAt(moment time.Time) (bandwidth, requestRate float64) {
	lower := func(a, b float64) float64 {
		if a == 0 || b == 0 {
			return a + b
		}
		return min(a, b)
	}
	for _, limit := range m.Limits {
		bandwidth = lower(bandwidth, limit.Bandwidth.At(moment))
		requestRate = lower(requestRate, limit.Requests)
	}
	return bandwidth, requestRate
}

// IsLimited reports whether a limit holds at some time.
func (m *Model) IsLimited() bool {
	for _, limit := range m.Limits {
		if limit.Requests > 0 || len(limit.Bandwidth) > 0 {
			return true
		}
	}
	return false
}

func (m *Model) linkSeconds(bandwidth float64) float64 {
	link := m.Link
	if !link.Probed {
		return at(m.wireBytes(), link.Total)
	}
	// A probe that came near a limit has measured that, and shows only that the link is no slower.
	const near = 0.7
	probedBandwidth, probedRequestRate := m.limitsAt(m.Start)
	if probedBandwidth > 0 && link.Total >= near*probedBandwidth && bandwidth > 0 {
		link.Total = 0
	}
	if probedRequestRate > 0 && link.Requests >= near*probedRequestRate {
		link.Requests = 0
	}
	return at(float64(m.Load.AllBodies().Bytes), link.Total) + at(m.requests(), link.Requests)
}

func (m *Model) slotSeconds() float64 {
	bodiless := max(m.Load.AllRequests()-m.Load.AllBodies().Count, 0)
	seconds := float64(bodiless) * m.Link.RoundTrip / float64(m.InFlight(0))
	for _, bodies := range m.Load.Bodies {
		if bodies.Count > 0 {
			size := bodies.Bytes / bodies.Count
			seconds += float64(bodies.Count) * m.requestSeconds(size) / float64(m.InFlight(size))
		}
	}
	return seconds
}

func (m *Model) requestSeconds(size int64) float64 {
	return m.Link.RoundTrip + at(float64(size), m.Link.PerConnection)
}

// PartsRoundTrips are those that a file in parts takes more than a whole one: a look, a beginning and a completion.
const PartsRoundTrips = 3

// longestTransfer is what no number of slots can shorten.
func (m *Model) longestTransfer() (seconds float64) {
	for _, bodies := range m.Load.Bodies {
		if bodies.Count > 0 {
			seconds = m.requestSeconds(bodies.Bytes / bodies.Count)
		}
	}
	if m.Load.PartBytes > 0 {
		seconds += PartsRoundTrips * m.Link.RoundTrip
	}
	return seconds
}

// rampUp is the time in which few requests are under way. More are let in with each reply, so large ones make it long.
func (m *Model) rampUp() (seconds float64) {
	for _, bodies := range m.Load.Bodies {
		if bodies.Count > 0 {
			size := bodies.Bytes / bodies.Count
			rounds := pace.RampUp(int(min(bodies.Count, int64(m.InFlight(size)))))
			seconds = max(seconds, float64(rounds)*m.requestSeconds(size))
		}
	}
	return seconds
}
