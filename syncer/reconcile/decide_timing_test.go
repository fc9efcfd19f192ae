package reconcile

import (
	"math/rand/v2"
	"testing"
	"time"

	"sync-agent/state/entry"
)

const (
	day = 24 * time.Hour
	mib = 1 << 20
)

var defaultTiming = Policy{Overwrite: Safe, Settle: time.Second, MaxLag: 15 * time.Minute}

// delivery is a version that was sent. Its times count from the first write.
type delivery struct{ sent, waited, afterLastWrite time.Duration }

// simulate appends to a new file at the given times, and asks Decide whenever the daemon would: after each write, and when a wait ends.
func simulate(policy Policy, size int64, writes []time.Duration) (versions []delivery) {
	f := &Facts{Source: SourceFacts{Entry: entry.Entry{Path: thePath, Size: size}}}
	source := &f.Source
	for i, write := range writes {
		at := now.Add(write)
		source.Entry.ChangeTime = entry.TimeOf(at)
		source.Entry.ModTime = source.Entry.ChangeTime
		source.Entry.Size++
		if source.WaitingSince.IsZero() {
			source.WaitingSince = at
		}
		for i == len(writes)-1 || at.Before(now.Add(writes[i+1])) {
			if step := Decide(f, &policy, at); step.Action == Wait {
				at = step.Until
				continue
			}
			versions = append(versions, delivery{at.Sub(now), at.Sub(source.WaitingSince), at.Sub(now) - write})
			f.Evidence.Record = &entry.Record{Entry: source.Entry, Spacing: NextSpacing(f, &policy)}
			source.WaitingSince = time.Time{}
			break
		}
	}
	return versions
}

func writesUntil(end time.Duration, gap func() time.Duration) (writes []time.Duration) {
	for at := time.Duration(0); at < end; at += gap() {
		writes = append(writes, at)
	}
	return writes
}

func every(gap time.Duration) func() time.Duration { return func() time.Duration { return gap } }

func TestADayOfALog(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	irregular := func() time.Duration { return time.Duration(random.ExpFloat64() * float64(2*time.Second)) }
	cold := defaultTiming
	cold.MinResendInterval = time.Hour
	noSettle := defaultTiming
	noSettle.Settle = 0
	const lag = 15 * time.Minute
	for name, test := range map[string]struct {
		policy            Policy
		size              int64
		gap               func() time.Duration
		firstMinute, aDay int
		lag               time.Duration
	}{
		"a line every 2 s":   {defaultTiming, 10 * mib, every(2 * time.Second), 10, 120, lag},
		"2 s on average":     {defaultTiming, 10 * mib, irregular, 10, 120, lag},
		"never quiet":        {defaultTiming, 10 * mib, every(500 * time.Millisecond), 3, 120, lag},
		"a line every 30 s":  {defaultTiming, 10 * mib, every(30 * time.Second), 2, 120, lag},
		"a line every 5 min": {defaultTiming, 10 * mib, every(5 * time.Minute), 1, 288, time.Second},
		"without settle":     {noSettle, 10 * mib, every(2 * time.Second), 10, 120, lag},
		"a large log":        {defaultTiming, 4096 * mib, every(2 * time.Second), 10, 35, lag + 4032*time.Second},
		"a cold class":       {cold, 10 * mib, every(2 * time.Second), 10, 35, lag + time.Hour},
	} {
		versions := simulate(test.policy, test.size, writesUntil(day, test.gap))
		var firstMinute int
		var longest time.Duration
		for _, v := range versions {
			longest = max(longest, v.waited)
			if v.sent <= time.Minute {
				firstMinute++
			}
		}
		t.Logf("%s: %d versions in the first minute and %d in the day, at most %s behind", name, firstMinute, len(versions), longest)
		if firstMinute > test.firstMinute || len(versions) > test.aDay || longest > test.lag {
			t.Errorf("%s: want at most %d, %d and %s", name, test.firstMinute, test.aDay, test.lag)
		}
	}
}

func TestSavesOfADocumentGoAfterSettle(t *testing.T) {
	const s = time.Second
	afterABusyHour := append(writesUntil(time.Hour, every(2*s)), 2*time.Hour)
	for _, saves := range [][]time.Duration{{0, 30 * s, 60 * s}, {0, 55 * s, 58 * s}, {0, 2 * s, 4 * s, 6 * s, 8 * s}, afterABusyHour} {
		versions := simulate(defaultTiming, mib, saves)
		for _, v := range versions[max(len(versions)-5, 0):] {
			isOfTheBusyHour := v.sent > time.Minute+s && v.sent < 2*time.Hour
			if v.waited != s && !isOfTheBusyHour {
				t.Errorf("of %d saves, the one sent at %s waited %s", len(saves), v.sent, v.waited)
			}
		}
	}
}

func TestABusyFileGoesSoonAfterItIsQuiet(t *testing.T) {
	for busyFor, soon := range map[time.Duration]time.Duration{
		20 * time.Second: 5 * time.Second, time.Minute: 15 * time.Second, day: 2 * time.Minute,
	} {
		versions := simulate(defaultTiming, 10*mib, writesUntil(busyFor, every(2*time.Second)))
		if took := versions[len(versions)-1].afterLastWrite; took > soon {
			t.Errorf("after %s, the last line waited %s", busyFor, took)
		}
	}
}

func TestWhatHurriesABusyFile(t *testing.T) {
	grown := func(e *entry.Entry) { e.Size++ }
	rewritten := func(*entry.Entry) {}
	for name, test := range map[string]struct {
		change  func(*entry.Entry)
		urgency entry.Urgency
		want    entry.Backoff // none if it goes
	}{
		"a log":                             {grown, entry.NotUrgent, entry.Lagging},
		"a database":                        {rewritten, entry.NotUrgent, entry.BackedOff},
		"a log, far from a departure":       {grown, entry.DistantDeparture, entry.Lagging},
		"a database, far from one":          {rewritten, entry.DistantDeparture, entry.NoBackoff},
		"a replaced file, far from one":     {func(e *entry.Entry) { e.Size, e.Inode = 2, 2 }, entry.DistantDeparture, entry.NoBackoff},
		"a large file, far from one":        {func(e *entry.Entry) { e.Size, e.Inode = 100*mib, 2 }, entry.DistantDeparture, entry.Lagging},
		"a log beside a departure":          {grown, entry.RelatedChange, entry.NoBackoff},
		"a log that a user waits for":       {grown, entry.Awaited, entry.NoBackoff},
		"a file whose mode has been closed": {func(e *entry.Entry) { e.Mode = 0o600 }, entry.NotUrgent, entry.NoBackoff},
	} {
		recorded := entry.Entry{Path: thePath, Size: 1, Inode: 1, ChangeTime: entry.TimeOf(now.Add(-time.Minute))}
		f := &Facts{Source: SourceFacts{Entry: recorded, WaitingSince: now.Add(-time.Minute), Urgency: test.urgency}}
		f.Evidence.Record = &entry.Record{Entry: recorded, Spacing: 10 * time.Minute}
		f.Source.Entry.ChangeTime = entry.TimeOf(now.Add(-2 * time.Second))
		test.change(&f.Source.Entry)
		step := Decide(f, &defaultTiming, now)
		if step.Backoff != test.want || (step.Action == Wait) != (test.want != entry.NoBackoff) {
			t.Errorf("%s: the step is %s (%s) with the back-off %d", name, step.Action, step.Reason, step.Backoff)
		}
	}
}
