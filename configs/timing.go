package configs

import (
	"slices"

	"sync-agent/state/entry"
	"sync-agent/syncer/calendar"
	"sync-agent/syncer/pace"
)

// TimingSettings say when a job runs and how fast.
type TimingSettings struct {
	Window            []Hours   `key:"window"`
	TimeZone          TimeZone  `key:"timeZone"`
	Bandwidth         []Rate    `key:"bandwidth"`
	RequestsPerSecond PerSecond `key:"requestsPerSecond"`
	Schedule          Schedule  `key:"schedule"`
	Executions        uint32    `key:"executions"`
	Retries           uint16    `key:"retries"`
	RetryDelay        Duration  `key:"retryDelay" default:"10s"`
}

func (t *TimingSettings) validate() error {
	if t.Executions > 0 && t.Schedule.IsZero() {
		return entry.Refusal("executions has no effect by itself", "set schedule too")
	}
	return validateRates("bandwidth", t.Bandwidth)
}

// Shifts are the job's window as a calendar.
func (t *TimingSettings) Shifts() (shifts calendar.Shifts) {
	for _, hours := range t.Window {
		shifts = append(shifts, calendar.Hours(hours))
	}
	return shifts
}

// Limit makes the job's limit, or returns nil if it has none.
func (t *TimingSettings) Limit() *pace.Limit {
	return newLimit(t.Bandwidth, t.RequestsPerSecond, t.TimeZone)
}

// TotalLimit is the one limit that all the jobs share, or nil.
func (c *Config) TotalLimit() *pace.Limit { return c.total }

func newLimit(rates []Rate, requests PerSecond, zone TimeZone) *pace.Limit {
	limitsBytes := slices.ContainsFunc(rates, func(rate Rate) bool { return rate.PerSecond > 0 })
	if requests == 0 && !limitsBytes {
		return nil
	}
	return pace.NewLimit(pace.LimitOptions{Bandwidth: timetable(rates), Zone: zone.Location(), Requests: float64(requests)})
}

// shareTotals makes the limit that all jobs share. Its timetable goes by the jobs' zone, so they must agree on one.
func (c *Config) shareTotals(next *Settings) error {
	if len(c.Jobs) == 0 {
		c.total = newLimit(c.TotalBandwidth, c.TotalRequestsPerSecond, next.TimeZone)
		return validateRates("totalBandwidth", c.TotalBandwidth)
	}
	sameZone := c.Jobs[0].TimeZone.Location().String() == next.TimeZone.Location().String()
	if !sameZone && timetable(c.TotalBandwidth).Varies() {
		return entry.Refusal("totalBandwidth has hours, and the jobs differ in their timeZone", "give all jobs the same one")
	}
	return nil
}

func validateRates(key string, rates []Rate) error {
	withoutHours := 0
	for _, rate := range rates {
		if rate.Hours == calendar.Always() {
			withoutHours++
		}
	}
	if withoutHours > 1 {
		return entry.Refusal(key+" has two rates for the same hours", "keep one, or put hours in front: 08:00-18:00 2MiB/s")
	}
	return nil
}
