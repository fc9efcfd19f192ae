package configs

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"sync-agent/syncer/calendar"
)

// Rate is a line of a timetable: 10MiB/s, 80Mbit/s or off, after the hours or days in which it holds, if any.
type Rate calendar.Step

// slowestRate keeps a connection from being silent for longer than servers allow.
const slowestRate = 10_000

var (
	rateSyntax = regexp.MustCompile(`^(?:(.*?) )?(?:(?i:off|unlimited)|(\d+(?:\.\d+)? ?(?i:[kmgt]i?)?)((?i:bits?/s|b/s|bps)))$`)
	errRate    = errors.New("write a rate with its unit, such as 10MiB/s or 80Mbit/s, or off; in a timetable, after its hours: Mon-Fri 08:00-18:00 2MiB/s")
)

func (r *Rate) UnmarshalText(text []byte) error {
	parts := rateSyntax.FindStringSubmatch(plain(text))
	if parts == nil {
		return errRate
	}
	hours, amount, unit := parts[1], parts[2], parts[3]
	*r = Rate{}
	if err := (*Hours)(&r.Hours).read(hours); err != nil || amount == "" {
		return err
	}
	number, err := humanize.ParseBytes(amount)
	switch r.PerSecond = float64(number); {
	case err != nil:
		return errRate
	case unit == "bps", strings.HasPrefix(strings.ToLower(unit), "bit"):
		r.PerSecond /= 8
	case !strings.EqualFold(unit, "B/s") || unit[0] != 'B':
		return errors.New("that could mean bits or bytes; write Mbit/s, MB/s or MiB/s")
	}
	if r.PerSecond < slowestRate {
		return errors.New("write 10kB/s or more, or off for no limit; window is what stops transfers")
	}
	return nil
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
	if inRange := number == 0 || number >= 0.1 && number <= 1e9; err != nil || !inRange {
		return errors.New("write a number from 0.1 up, without a unit, or 0 for no limit")
	}
	*p = PerSecond(number)
	return nil
}
