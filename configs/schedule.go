package configs

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"sync-agent/syncer/calendar"
)

// Schedule is a cron line of five fields, or six with seconds first; a word such
// as @daily; or @every and a Duration. Its zero value is no schedule.
type Schedule struct {
	text string
	// Every is the time between starts, unless the schedule goes by the clock.
	Every time.Duration
	spec  *cron.SpecSchedule
}

func (s Schedule) IsZero() bool { return s.text == "" }

func (s *Schedule) UnmarshalText(text []byte) error {
	*s = Schedule{text: strings.ToLower(normalizeTyping(text))}
	if s.text == "" {
		return nil
	}
	if interval, ok := strings.CutPrefix(s.text, "@every"); ok {
		err := (*Duration)(&s.Every).UnmarshalText([]byte(interval))
		if err != nil || s.Every < time.Second {
			return errors.New("write an interval of a second or more with its unit, such as @every 30m")
		}
		return nil
	}
	if strings.Contains(s.text, "tz=") {
		return errors.New("put the zone in timeZone")
	}
	const fields = cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor
	parsed, err := cron.NewParser(fields).Parse(s.text)
	if err != nil {
		return fmt.Errorf(`%w; write "[SECOND] MINUTE HOUR DAY MONTH WEEKDAY" with 0 or SUN for Sunday, `+
			`such as "30 2 * * *", or "@every 30m"`, err)
	}
	s.spec = parsed.(*cron.SpecSchedule)
	if s.Next(time.Now().UTC()).IsZero() {
		return errors.New("no such time ever comes; check the day and the month")
	}
	return nil
}

// Next is the first start after a moment, by the clocks of that moment's zone.
//
// The library drops a start that a clock change skips, and makes one that it
// repeats twice. That suits a schedule for every hour. Any other is worked out on
// a clock that never changes, so that a nightly run happens once each night.
func (s Schedule) Next(after time.Time) time.Time {
	const everyHour = 1<<24 - 1
	if s.Every > 0 {
		return after.Add(s.Every)
	}
	if s.spec.Hour&everyHour == everyHour {
		return s.spec.Next(after)
	}
	for wall := s.spec.Next(wallClock(after)); !wall.IsZero(); wall = s.spec.Next(wall) {
		if start := firstShowing(wall, after.Location()); start.After(after) {
			return start
		}
	}
	return time.Time{}
}

// wallClock is what a clock shows at the moment, as a time in UTC.
func wallClock(moment time.Time) time.Time {
	_, offset := moment.Zone()
	return moment.UTC().Add(time.Duration(offset) * time.Second)
}

// firstShowing is the first moment at which the zone's clocks show wall, or have jumped past it.
func firstShowing(wall time.Time, zone *time.Location) time.Time {
	moment := wall.Add(-calendar.Day).In(zone)
	for {
		_, change := moment.ZoneBounds()
		reached := moment.Add(max(wall.Sub(wallClock(moment)), 0))
		if change.IsZero() || reached.Before(change) {
			return reached
		}
		moment = change
	}
}

// Fields are the values that a schedule by the clock allows, or nil for an interval.
func (s Schedule) Fields() *cron.SpecSchedule { return s.spec }
