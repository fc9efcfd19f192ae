package guard

import (
	"testing"
	"time"

	"sync-agent/state"
)

func TestADaysOverwritesAreJudgedTogether(t *testing.T) {
	tenth := OverwriteCap{Cap: Cap{Percent: 10}}
	for _, test := range []struct {
		name       string
		limit      OverwriteCap
		overwrites state.Overwrites
		want       Verdict
	}{
		{"all of a small tree", tenth, state.Overwrites{Files: 100, Waiting: 100}, WithinCap},
		{"past the few", tenth, state.Overwrites{Files: 200, Waiting: 101}, PastCap},
		{"the share", tenth, state.Overwrites{Files: 5000, Waiting: 500}, WithinCap},
		{"past it with the day's", tenth, state.Overwrites{Files: 5000, Waiting: 1, Released: 100, LastDay: 400}, PastCap},
		{"suspects prove nothing", tenth, state.Overwrites{Files: 5000, Waiting: 1, Suspected: 4000}, WithinCap},
		{"a hold from another day", tenth, state.Overwrites{Files: 5000, Waiting: 1, Held: 1}, PastCap},
		{"a number", OverwriteCap{Cap: Cap{Files: 2000}}, state.Overwrites{Files: 5000, Waiting: 2000}, WithinCap},
		{"never under the few", OverwriteCap{}, state.Overwrites{Files: 5000, Waiting: 100}, WithinCap},
	} {
		if got := test.limit.Judge(test.overwrites); got != test.want {
			t.Errorf("%s: the verdict is %d, want %d", test.name, got, test.want)
		}
	}
}

func TestABurstBeginsAfterAPause(t *testing.T) {
	end := time.Now()
	ago := func(seconds, old, recent int64) state.Rewrites {
		return state.Rewrites{Began: end.Add(-time.Duration(seconds) * time.Second), Old: old, Recent: recent}
	}
	// steady is one step every so many seconds, from the first until the last.
	steady := func(first, last, every, old, recent int64) (steps []state.Rewrites) {
		for seconds := last; seconds <= first; seconds += every {
			steps = append(steps, ago(seconds, old, recent))
		}
		return steps
	}
	burst := func(before ...state.Rewrites) []state.Rewrites {
		return append([]state.Rewrites{ago(0, 300, 0), ago(10, 300, 0)}, before...)
	}
	for _, test := range []struct {
		name     string
		rewrites []state.Rewrites
		want     time.Duration
	}{
		{"the morning's edits", burst(ago(3600, 20, 5), ago(7200, 20, 5)), 10 * time.Second},
		{"a slow start", burst(ago(30, 2, 0), ago(55, 1, 0), ago(3600, 1, 0)), 55 * time.Second},
		{"recent files first", burst(steady(600, 20, 10, 0, 50)...), 600 * time.Second},
		{"a log that never rests", burst(steady(7200, 20, 10, 0, 1)...), 50 * time.Second},
		{"a file every five minutes", steady(36000, 0, 300, 1, 0), 10 * time.Hour},
	} {
		if got := end.Sub(startOfBurst(test.rewrites)); got != test.want {
			t.Errorf("%s: it began %s ago, want %s", test.name, got, test.want)
		}
	}
}
