package prune

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
)

func TestBadPoliciesAreRefused(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"", "30", "daily", "daily=", "daily=0", "daily=-1", "daily=1d", "weekly=4", "latest=1", "daily=1,", "daily=1,daily=2"} {
		if policy, err := ParsePolicy(text); err == nil {
			t.Errorf("%q gives %v", text, policy)
		}
	}
}

func TestAPolicyKeepsTheLastOfEachPeriodThatHasAMoment(t *testing.T) {
	t.Parallel()
	const layout = "01-02T15:04"
	var moments []time.Time
	for text := range strings.FieldsSeq("03-09T10:30 03-09T10:00 03-09T07:59 03-01T00:00 02-28T23:59 02-28T08:00 01-05T08:00") {
		moment, err := time.ParseInLocation("2006-"+layout, "2027-"+text, time.Local)
		if err != nil {
			t.Fatal(err)
		}
		moments = append(moments, moment)
	}
	for text, want := range map[string]string{
		"last=2":              "03-09T10:00[last] 03-09T10:30[last]",
		"hourly=2":            "03-09T07:59[hourly] 03-09T10:30[hourly]",
		"daily=3":             "02-28T23:59[daily] 03-01T00:00[daily] 03-09T10:30[daily]",
		"monthly=99, daily=1": "01-05T08:00[monthly] 02-28T23:59[monthly] 03-09T10:30[daily monthly]",
	} {
		policy, err := ParsePolicy(text)
		if err != nil {
			t.Fatal(err)
		}
		chosen := selection{}
		policy.choose(moments, chosen)
		var got []string
		for _, moment := range chosen.moments() {
			got = append(got, fmt.Sprintf("%s%v", moment.Time.Format(layout), moment.Reasons))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s keeps %v, want %s", text, got, want)
		}
	}
}

func TestAHeadHoldsOnToDeletedFilesThatMayBeTheOnlyCopy(t *testing.T) {
	t.Parallel()
	deleted := &entry.Change{Fate: entry.Departed, Record: entry.Record{Entry: entry.Entry{Path: "f"}, Gone: noon}}
	for name, test := range map[string]struct {
		head catalog.Segment
		goes bool
	}{
		"plainly deleted":      {catalog.Segment{}, true},
		"an archive":           {catalog.Segment{Archive: true}, false},
		"a rename is unstored": {catalog.Segment{HasUnstored: true}, false},
		"in a mass change":     {catalog.Segment{MassChange: state.MassChange{Began: noon, Ended: noon.Add(time.Second)}}, false},
		"before a mass change": {catalog.Segment{MassChange: state.MassChange{Began: noon.Add(time.Second), Ended: noon.Add(time.Hour)}}, true},
	} {
		head := keptHead{Segment: &test.head}
		if goes := head.releases(deleted, Takes{Deleted: true}) != nil; goes != test.goes {
			t.Errorf("%s: whether it goes is %v", name, goes)
		}
	}
}
