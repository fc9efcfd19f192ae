package calendar

import (
	"testing"
	"time"
	_ "time/tzdata"
)

func TestShiftsOpenByTheWallClock(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	daily := func(from, to time.Duration) Hours {
		return Hours{Days: EveryDay, From: from * time.Minute, To: to * time.Minute}
	}
	fridayNight := Hours{Days: 1 << time.Friday, From: 22 * time.Hour, To: 6 * time.Hour}
	for name, test := range map[string]struct {
		hours      Hours
		now, opens string
	}{
		"before midnight":       {daily(22*60, 6*60), "2026-01-05T23:59:30+01:00", "2026-01-05T23:59:30+01:00"},
		"after midnight":        {daily(22*60, 6*60), "2026-01-06T05:59:59+01:00", "2026-01-06T05:59:59+01:00"},
		"at its end":            {daily(22*60, 6*60), "2026-01-06T06:00:00+01:00", "2026-01-06T22:00:00+01:00"},
		"Saturday morning":      {fridayNight, "2026-01-10T03:00:00+01:00", "2026-01-10T03:00:00+01:00"},
		"Friday morning":        {fridayNight, "2026-01-09T03:00:00+01:00", "2026-01-09T22:00:00+01:00"},
		"its start is skipped":  {daily(150, 5*60), "2026-03-29T01:00:00+01:00", "2026-03-29T03:00:00+02:00"},
		"all of it is skipped":  {daily(120, 150), "2026-03-29T01:00:00+01:00", "2026-03-30T02:00:00+02:00"},
		"its end is repeated":   {daily(60, 150), "2026-10-25T02:40:00+02:00", "2026-10-25T02:00:00+01:00"},
		"across a clock change": {daily(22*60, 6*60), "2026-10-25T06:00:00+01:00", "2026-10-25T22:00:00+01:00"},
	} {
		now, _ := time.Parse(time.RFC3339, test.now)
		if opens := (Shifts{test.hours}).Opens(now.In(berlin)).Format(time.RFC3339); opens != test.opens {
			t.Errorf("%s: it opens at %s, want %s", name, opens, test.opens)
		}
	}
}
