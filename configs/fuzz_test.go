package configs

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/spf13/viper"

	"sync-agent/configs/compat"
	"sync-agent/syncer/calendar"
)

// Whatever a config file holds, it is read or refused, and what is read decodes.
func FuzzConfig(f *testing.F) {
	f.Add(Example)
	f.Add("jobs:\n  - &a {source: /a, <<: *a}\n---\n")
	f.Add("jobs: [{window: [22:00-06:00], bandwidth: 08:00-18:00 2MiB/s, schedule: '@every 1m', maxDeletes: 5%}]")
	f.Add("[migrateType]\ntype=migrateLocal\n[common]\nbucketName=b-1\nregion=r\n[migrateLocal]\nlocalPath=/a\n")
	f.Add("jobType: transfer\nsourceType: diskfile\nfilePath: /a\ndes.bucket: b\ndes.endpoint: http://127.0.0.1\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, path := range []string{"/conf/config.ini", "/conf/application.yml"} {
			translation, err := compat.Translate(path, text, nil)
			if err != nil || translation == nil {
				continue
			}
			if _, err := translation.YAML(); err != nil {
				t.Errorf("the translation cannot be written: %v", err)
			}
		}
		file, err := readYAML("/conf/config.yaml", text)
		if err != nil {
			return
		}
		r := mustResolve(t, file)
		_, agentErr := r.agent()
		_, jobsErr := r.jobs(nil)
		if err := errors.Join(agentErr, jobsErr); err != nil {
			t.Errorf("a value passed its check and does not decode: %v", err)
		}
	})
}

func mustResolve(t *testing.T, file *viper.Viper) *resolver {
	t.Helper()
	r, err := newResolver(file, Flags{}, "/work")
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// Hours and rates that are taken can be kept to.
func FuzzTimetable(f *testing.F) {
	f.Add("Mon-Fri 22:00-06:00 80Mbit/s")
	f.Add("ｓａｔ, sun ０:００ ～ 24:00")
	f.Fuzz(func(t *testing.T, text string) {
		var hours Hours
		if hours.UnmarshalText([]byte(text)) == nil && !validHours(calendar.Hours(hours)) {
			t.Errorf("read as %+v", hours)
		}
		var rate Rate
		if rate.UnmarshalText([]byte(text)) != nil {
			return
		}
		tooSlow := rate.PerSecond != 0 && rate.PerSecond < slowestRate
		if tooSlow || !validHours(rate.Hours) {
			t.Errorf("read as %+v", rate)
		}
	})
}

func validHours(h calendar.Hours) bool {
	withinDay := h.From >= 0 && h.From < calendar.Day && h.To >= 0 && h.To <= calendar.Day
	return h.Days != 0 && withinDay && h.From != h.To
}

// A schedule that is taken has a next start, in a zone whose clocks change too.
func FuzzSchedule(f *testing.F) {
	f.Add("30 2 * * *", uint32(7_000_000))
	f.Add("0 */5 1-3,7 ? jan SUN", uint32(0))
	f.Add("@every 1.5d", uint32(1))
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string, seconds uint32) {
		var schedule Schedule
		if schedule.UnmarshalText([]byte(text)) != nil || schedule.IsZero() {
			return
		}
		after := time.Date(2027, 1, 1, 0, 0, int(seconds%1e9), 0, zone)
		if next := schedule.Next(after); !next.After(after) {
			t.Errorf("after %s comes %s", after, next)
		}
	})
}

// A location reads back as itself, and a refusal repeats nothing that follows the remote's name.
func FuzzLocation(f *testing.F) {
	for _, text := range []string{"S3://bucket//a//b/", "cos://id:hunter2@bucket/p", "urls:a/../b", "./s3://b"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r := mustResolve(t, viper.New())
		location, err := r.locate(r.absoluteLocation(text, "/work"))
		if err != nil {
			name, _, _ := strings.Cut(strings.ToLower(strings.TrimPrefix(text, listScheme)), ":")
			if strings.Contains(err.Error(), "hunter2") && !strings.Contains(name, "hunter2") {
				t.Errorf("refused with %q", err)
			}
			return
		}
		again, err := r.locate(location.String())
		if err != nil || again != location {
			t.Errorf("%+v reads back as %+v: %v", location, again, err)
		}
	})
}
