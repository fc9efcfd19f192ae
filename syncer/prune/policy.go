package prune

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"sync-agent/syncer/catalog"
)

// Reason is why a moment is kept. Those that a Policy counts are the words of --keep.
type Reason string

const (
	Last    Reason = "last"
	Hourly  Reason = "hourly"
	Daily   Reason = "daily"
	Monthly Reason = "monthly"

	Latest           Reason = "latest"
	BeforeMassChange Reason = "before a mass change"
	// sinceShown is for what a job has written while the user was being asked.
	sinceShown Reason = "written meanwhile"
)

var periods = map[Reason]catalog.Period{Hourly: catalog.Hour, Daily: catalog.Day, Monthly: catalog.Month}

// Policy says how many moments each rule keeps.
type Policy map[Reason]int

// ParsePolicy reads rules such as "hourly=24,daily=30".
func ParsePolicy(text string) (Policy, error) {
	if text == "" {
		return nil, errors.New("it is needed, to say which moments stay")
	}
	policy := Policy{}
	for rule := range strings.SplitSeq(text, ",") {
		name, number, _ := strings.Cut(strings.TrimSpace(rule), "=")
		reason := Reason(name)
		_, isPeriod := periods[reason]
		count, err := strconv.Atoi(number)
		switch {
		case !isPeriod && reason != Last:
			return nil, fmt.Errorf("%q is none of last, hourly, daily and monthly", name)
		case err != nil || count < 1:
			return nil, fmt.Errorf("%s needs a whole number of 1 or more, not %q", name, number)
		case policy[reason] > 0:
			return nil, fmt.Errorf("%s is given twice", name)
		}
		policy[reason] = count
	}
	return policy, nil
}

// Moment is one that is kept.
type Moment struct {
	Time    time.Time
	Reasons []Reason
}

// selection has the reasons for each kept time, by its Unix nanoseconds.
type selection map[int64][]Reason

func (s selection) add(moment time.Time, reason Reason) {
	at := moment.UnixNano()
	if !slices.Contains(s[at], reason) {
		s[at] = append(s[at], reason)
	}
}

// moments come oldest first.
func (s selection) moments() (moments []Moment) {
	for _, at := range slices.Sorted(maps.Keys(s)) {
		moments = append(moments, Moment{Time: time.Unix(0, at), Reasons: slices.Sorted(slices.Values(s[at]))})
	}
	return moments
}

// choose takes one job's moments, newest first. A period without a moment does not count,
// so no clock is read, and a job that has long been stopped loses nothing by that.
func (p Policy) choose(moments []time.Time, into selection) {
	for _, moment := range moments[:min(p[Last], len(moments))] {
		into.add(moment, Last)
	}
	for reason, period := range periods {
		lasts := slices.CompactFunc(slices.Clone(moments), func(a, b time.Time) bool { return period.Start(a).Equal(period.Start(b)) })
		for _, moment := range lasts[:min(p[reason], len(lasts))] {
			into.add(moment, reason)
		}
	}
}
