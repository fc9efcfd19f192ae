package configs

import (
	"errors"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"sync-agent/state/entry/lazyregexp"
	"sync-agent/syncer/calendar"
)

// Rate is a line of a timetable: 10MiB/s, 80Mbit/s or off, after the hours or days in which it holds, if any.
type Rate calendar.Step

// slowestRate keeps a connection from being silent for longer than servers allow.
const slowestRate = 10_000

var (
	rateSyntax = lazyregexp.New(`^(?:(.*?) )?(?:(?i:off|unlimited)|(\d+(?:\.\d+)? ?(?i:[kmgt]i?)?)((?i:bits?/s|b/s|bps)))$`)
	errRate    = errors.New("write a rate with its unit, such as 10MiB/s or 80Mbit/s, or off; " +
		"in a timetable, after its hours: Mon-Fri 08:00-18:00 2MiB/s")
)

func (r *Rate) UnmarshalText(text []byte) error {
	match := rateSyntax.FindStringSubmatch(normalizeTyping(text))
	if match == nil {
		return errRate
	}
	when, amount, unit := match[1], match[2], match[3]
	hours, err := parseHours(when)
	if err != nil {
		return err
	}
	*r = Rate{Hours: hours}
	if amount == "" {
		return nil
	}
	r.PerSecond, err = parseBytesPerSecond(amount, unit)
	return err
}

func parseBytesPerSecond(amount, unit string) (float64, error) {
	number, err := humanize.ParseBytes(amount)
	if err != nil {
		return 0, errRate
	}
	perSecond := float64(number)
	inBits := unit == "bps" || strings.HasPrefix(strings.ToLower(unit), "bit")
	inBytes := unit == "B/s" || unit == "B/S"
	switch {
	case inBits:
		perSecond /= 8
	case !inBytes:
		return 0, errors.New("that could mean bits or bytes; write Mbit/s, MB/s or MiB/s")
	}
	if perSecond < slowestRate {
		return 0, errors.New("write 10kB/s or more, or off for no limit; window is what stops transfers")
	}
	return perSecond, nil
}

func timetable(rates []Rate) (table calendar.Timetable) {
	for _, rate := range rates {
		table = append(table, calendar.Step(rate))
	}
	return table
}

// PerSecond is a number of requests, which may have a fraction. Zero is no limit.
type PerSecond float64

func (p *PerSecond) UnmarshalText(text []byte) error {
	number, err := strconv.ParseFloat(string(text), 64)
	inRange := number == 0 || (number >= 0.1 && number <= 1e9)
	if err != nil || !inRange {
		return errors.New("write a number from 0.1 up, without a unit, or 0 for no limit")
	}
	*p = PerSecond(number)
	return nil
}
