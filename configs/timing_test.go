package configs

import (
	"strings"
	"testing"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/calendar"
)

func TestRatesAndHoursAreReadAsPeopleTypeThem(t *testing.T) {
	always := calendar.Always()
	hours := func(days calendar.Weekdays, from, to time.Duration) calendar.Hours {
		return calendar.Hours{Days: days, From: from * time.Hour, To: to * time.Hour}
	}
	for written, want := range map[string]Rate{
		"10MiB/s":             {Hours: always, PerSecond: 10 << 20},
		" 1.5 mB/s":           {Hours: always, PerSecond: 1.5e6},
		"80Mbit/s":            {Hours: always, PerSecond: 10e6},
		"80 Mbps":             {Hours: always, PerSecond: 10e6},
		"819200bit/s":         {Hours: always, PerSecond: 102400},
		"OFF":                 {Hours: always},
		"8:00 – 18:00 2MiB/s": {Hours: hours(calendar.EveryDay, 8, 18), PerSecond: 2 << 20},
		"２２：００－０６：００\u30001MiB/s":          {Hours: hours(calendar.EveryDay, 22, 6), PerSecond: 1 << 20},
		"fri-Monday unlimited":             {Hours: hours(1<<time.Friday|1<<time.Saturday|1<<time.Sunday|1<<time.Monday, 0, 24)},
		"Tue, Thurs 18:00~24:00 100 KiB/s": {Hours: hours(1<<time.Tuesday|1<<time.Thursday, 18, 24), PerSecond: 102400},
	} {
		var rate Rate
		err := rate.UnmarshalText([]byte(written))
		if err != nil || rate != want {
			t.Errorf("%q is read as %+v, want %+v: %v", written, rate, want, err)
		}
	}
}

func TestAMistakenSettingNamesTheCure(t *testing.T) {
	for assignment, says := range map[string]string{
		"bandwidth=10M":                 "10MiB/s",
		"bandwidth=10Mb/s":              "bits or bytes",
		"bandwidth=10MBps":              "bits or bytes",
		"bandwidth=0B/s":                "off for no limit",
		"bandwidth=1,5MiB/s":            "unit",
		"bandwidth=1MiB/s,2MiB/s":       "two rates",
		"totalBandwidth=1MiB/s,off":     "two rates",
		"requestsPerSecond=NaN":         "0.1",
		"window=22:00-25:00":            "24:00",
		"window=08:00-08:00":            "always or never",
		"window=Sat,Sun 10:00-12:00":    "Sat-Sun",
		"timeZone=CST":                  "Asia/Shanghai",
		"schedule=* * *":                "MINUTE HOUR",
		"schedule=0 0 * * 7":            "SUN",
		"schedule=0 0 30 2 *":           "ever comes",
		"schedule=0 0 * * ,":            "ever comes",
		"schedule=TZ=UTC":               "timeZone",
		"schedule=@every 0s":            "a second or more",
		"executions=3":                  "schedule",
		"notifyURL=example.com/HUSH":    "https://",
		"secretAccessKey:HUSH":          "KEY=VALUE",
		"secretAccessKey:HUSH/AND+PAD=": "not a setting",
	} {
		_, err := loadWritten(t, plainJob, Flags{Set: []string{assignment}})
		wantRefusal(t, assignment, err, says)
		if err != nil && strings.Contains(entry.Explain(err), "HUSH") {
			t.Errorf("%s gives %v, which repeats the secret", assignment, err)
		}
	}
	for text, says := range map[string]string{
		plainJob + "\u00a0 \u00a0 settle: 1s\n": "line 4 has a no-break",
		"totalBandwidth: Sun 1MiB/s\n" + plainJob + "  - {source: b, destination: c, timeZone: Asia/Tokyo}": "same one",
	} {
		_, err := loadWritten(t, text, Flags{})
		wantRefusal(t, text, err, says)
	}
}

func TestSchedulesAcrossClockChanges(t *testing.T) {
	for _, test := range []struct{ schedule, zone, starts string }{
		{"30 2 * * *", "Europe/Berlin", "03-28T02:30:00+01:00 03-29T03:00:00+02:00 03-30T02:30:00+02:00"},
		{"0,30 2 * * *", "Europe/Berlin", "03-28T02:30:00+01:00 03-29T03:00:00+02:00 03-30T02:00:00+02:00"},
		{"30 2 * * *", "Europe/Berlin", "10-24T02:30:00+02:00 10-25T02:30:00+02:00 10-26T02:30:00+01:00"},
		{"30 1 * * *", "America/New_York", "11-01T01:10:00-05:00 11-02T01:30:00-05:00"},
		{"0 0 * * * ?", "Europe/Berlin", "10-25T01:00:00+02:00 10-25T02:00:00+02:00 " +
			"10-25T02:00:00+01:00 10-25T03:00:00+01:00"},
		{"@daily", "America/Santiago", "09-05T00:00:00-04:00 09-06T01:00:00-03:00 09-07T00:00:00-03:00"},
		{"15 30 9 ? * MON-FRI", "Asia/Kolkata", "01-02T09:30:15+05:30 01-05T09:30:15+05:30"},
		{"@every 1d", "Europe/Berlin", "03-28T12:00:00+01:00 03-29T13:00:00+02:00"},
	} {
		var schedule Schedule
		var zone TimeZone
		if schedule.UnmarshalText([]byte(test.schedule)) != nil || zone.UnmarshalText([]byte(test.zone)) != nil {
			t.Fatalf("%+v is refused", test)
		}
		starts := strings.Fields(test.starts)
		now, _ := time.Parse(time.RFC3339, "2026-"+starts[0])
		for _, want := range starts[1:] {
			now = schedule.Next(now.In(zone.Location()))
			if now.Format(time.RFC3339) != "2026-"+want {
				t.Errorf("%s in %s: a start at %s, want %s", test.schedule, test.zone, now, want)
			}
		}
	}
}
