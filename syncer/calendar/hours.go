// Package calendar says what holds at which hours of the week.
package calendar

import (
	"slices"
	"time"
)

// Weekdays is a set of days, with bit 0 for Sunday.
type Weekdays uint8

const EveryDay Weekdays = 1<<7 - 1

func (w Weekdays) Has(day time.Weekday) bool { return w&(1<<day) != 0 }

// Day is the end of a day, on a clock.
const Day = 24 * time.Hour

// Hours is a stretch of the wall clock. If To is not after From it ends on the
// next day, and Days are those on which it begins.
type Hours struct {
	Days     Weekdays
	From, To time.Duration // since midnight, in whole minutes
}

// Always covers the whole week.
func Always() Hours { return Hours{Days: EveryDay, To: Day} }

// Contains goes by what a clock in the moment's zone shows, so an hour that a
// clock change repeats counts twice, and one that it skips not at all.
func (h Hours) Contains(moment time.Time) bool {
	hour, minute, _ := moment.Clock()
	clock := time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute
	today := moment.Weekday()
	if h.From < h.To {
		return h.Days.Has(today) && h.From <= clock && clock < h.To
	}
	yesterday := (today + 6) % 7
	beganToday := h.Days.Has(today) && h.From <= clock
	beganYesterday := h.Days.Has(yesterday) && clock < h.To
	return beganToday || beganYesterday
}

// Step is a line of a Timetable.
type Step struct {
	Hours
	PerSecond float64 // zero is no limit
}

// Timetable is a limit that depends on the hour and the weekday.
type Timetable []Step

// At is the limit of the first step that names this hour, or else of one that holds always.
func (t Timetable) At(moment time.Time) (perSecond float64) {
	for _, step := range t {
		if step.Hours == Always() {
			perSecond = step.PerSecond
		} else if step.Contains(moment) {
			return step.PerSecond
		}
	}
	return perSecond
}

// Varies reports whether the hour matters.
func (t Timetable) Varies() bool {
	return slices.ContainsFunc(t, func(step Step) bool { return step.Hours != Always() })
}

// Shifts are the hours in which something may run. None at all means always.
type Shifts []Hours

func (s Shifts) Contains(moment time.Time) bool {
	return len(s) == 0 || slices.ContainsFunc(s, func(h Hours) bool { return h.Contains(moment) })
}

// Opens is the first moment from now on that is inside the shifts. Trying each
// minute needs no knowledge of clock changes.
func (s Shifts) Opens(now time.Time) time.Time {
	for !s.Contains(now) {
		now = NextMinute(now)
	}
	return now
}

// NextMinute is the first moment after now at which Hours can begin or end.
func NextMinute(now time.Time) time.Time { return now.Truncate(time.Minute).Add(time.Minute) }
