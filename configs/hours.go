package configs

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zones of their own

	"golang.org/x/text/width"

	"sync-agent/syncer/calendar"
)

// TimeZone is written as in the IANA database. Its zero value is the machine's zone.
type TimeZone struct{ location *time.Location }

func (z *TimeZone) UnmarshalText(text []byte) (err error) {
	if len(text) == 0 {
		*z = TimeZone{}
	} else if z.location, err = time.LoadLocation(string(text)); err != nil {
		return errors.New("write a zone's name with its capitals, such as Asia/Shanghai, Europe/Berlin or UTC")
	}
	return nil
}

func (z TimeZone) Location() *time.Location { return cmp.Or(z.location, time.Local) }

// Hours is written as 22:00-06:00 or Mon-Fri 22:00-06:00.
type Hours calendar.Hours

var (
	hoursSyntax = regexp.MustCompile(`^([a-z][a-z,-]*)? ?(?:(\d\d?):(\d\d)-(\d\d?):(\d\d))?$`)
	dash        = regexp.MustCompile(` ?[-–—~] ?`)
	errHours    = errors.New("write hours from 00:00 to 24:00, after their days if any, such as 22:00-06:00 or Sat-Sun 00:00-24:00")
)

// plain undoes what input methods and word processors make of digits, dashes and spaces.
func plain(text []byte) string {
	spaced := strings.Join(strings.Fields(width.Fold.String(string(text))), " ")
	return strings.ReplaceAll(dash.ReplaceAllString(spaced, "-"), ", ", ",")
}

// UnmarshalText takes no days without hours: a list splits "Sat,Sun 10:00-12:00" at its comma.
func (h *Hours) UnmarshalText(text []byte) error {
	if !strings.Contains(plain(text), ":") {
		return errHours
	}
	return h.read(plain(text))
}

func (h *Hours) read(text string) (err error) {
	parts := hoursSyntax.FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		return errHours
	}
	*h = Hours(calendar.Always())
	if parts[1] != "" {
		if h.Days, err = readDays(parts[1]); err != nil {
			return err
		}
	}
	if parts[2] == "" {
		return nil
	}
	for i, into := range []*time.Duration{&h.From, &h.To} {
		hour, _ := strconv.Atoi(parts[2+2*i]) // the syntax allows only digits
		minute, _ := strconv.Atoi(parts[3+2*i])
		if *into = time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute; minute > 59 || *into > calendar.Day {
			return errHours
		}
	}
	if h.From %= calendar.Day; h.From == h.To {
		return errors.New("that could mean always or never; write 00:00-24:00 for the whole day")
	}
	return nil
}

func readDays(text string) (days calendar.Weekdays, err error) {
	for span := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(span, "-")
		if !isRange {
			to = from
		}
		first, last := weekday(from), weekday(to)
		if first < 0 || last < 0 {
			return 0, errHours
		}
		for ; first != last; first = (first + 1) % 7 {
			days |= 1 << first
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
