package configs

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zones of their own

	"golang.org/x/text/width"

	"sync-agent/state/entry/lazyregexp"
	"sync-agent/syncer/calendar"
)

// TimeZone is written as in the IANA database. Its zero value is the machine's zone.
type TimeZone struct{ location *time.Location }

func (z *TimeZone) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		*z = TimeZone{}
		return nil
	}
	location, err := time.LoadLocation(string(text))
	if err != nil {
		return errors.New("write a zone's name with its capitals, such as Asia/Shanghai, Europe/Berlin or UTC")
	}
	z.location = location
	return nil
}

func (z TimeZone) Location() *time.Location { return cmp.Or(z.location, time.Local) }

// Hours is written as 22:00-06:00 or Mon-Fri 22:00-06:00.
type Hours calendar.Hours

var (
	hoursSyntax = lazyregexp.New(`^([a-z][a-z,-]*)? ?(?:(\d\d?:\d\d)-(\d\d?:\d\d))?$`)
	dash        = lazyregexp.New(` ?[-–—~] ?`)
	errHours    = errors.New("write hours from 00:00 to 24:00, after their days if any, " +
		"such as 22:00-06:00 or Sat-Sun 00:00-24:00")
)

// normalizeTyping undoes what input methods and word processors make of digits, dashes and spaces.
func normalizeTyping(text []byte) string {
	spaced := strings.Join(strings.Fields(width.Fold.String(string(text))), " ")
	return strings.ReplaceAll(dash.ReplaceAllString(spaced, "-"), ", ", ",")
}

// UnmarshalText refuses days without hours: they may be what is left of "Sat,Sun 10:00-12:00" after a list split it.
func (h *Hours) UnmarshalText(text []byte) error {
	written := normalizeTyping(text)
	if !strings.Contains(written, ":") {
		return errHours
	}
	hours, err := parseHours(written)
	*h = Hours(hours)
	return err
}

// parseHours takes days, times of day, both or neither.
func parseHours(text string) (hours calendar.Hours, err error) {
	match := hoursSyntax.FindStringSubmatch(strings.ToLower(text))
	if match == nil {
		return calendar.Hours{}, errHours
	}
	days, from, to := match[1], match[2], match[3]
	hours = calendar.Always()
	if days != "" {
		hours.Days, err = parseDays(days)
		if err != nil {
			return calendar.Hours{}, err
		}
	}
	if from == "" {
		return hours, nil
	}
	start, startValid := parseTimeOfDay(from)
	end, endValid := parseTimeOfDay(to)
	if !startValid || !endValid {
		return calendar.Hours{}, errHours
	}
	hours.From = start % calendar.Day
	hours.To = end
	if hours.From == hours.To {
		return calendar.Hours{}, errors.New("that could mean always or never; write 00:00-24:00 for the whole day")
	}
	return hours, nil
}

// parseTimeOfDay takes digits, a colon and digits. Unlike time.Parse, it knows 24:00.
func parseTimeOfDay(text string) (sinceMidnight time.Duration, valid bool) {
	hourDigits, minuteDigits, _ := strings.Cut(text, ":")
	hour, _ := strconv.Atoi(hourDigits)
	minute, _ := strconv.Atoi(minuteDigits)
	sinceMidnight = time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute
	return sinceMidnight, minute < 60 && sinceMidnight <= calendar.Day
}

func parseDays(text string) (calendar.Weekdays, error) {
	var days calendar.Weekdays
	for span := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(span, "-")
		if !isRange {
			to = from
		}
		first, last := weekday(from), weekday(to)
		if first < 0 || last < 0 {
			return 0, errHours
		}
		for day := first; day != last; day = (day + 1) % 7 {
			days |= 1 << day
		}
		days |= 1 << last
	}
	return days, nil
}

// weekday is negative unless the name is three or more letters of a day's.
func weekday(name string) time.Weekday {
	for day := range time.Weekday(7) {
		if len(name) >= 3 && strings.HasPrefix(strings.ToLower(day.String()), name) {
			return day
		}
	}
	return -1
}
