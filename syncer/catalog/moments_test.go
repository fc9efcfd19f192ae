package catalog

import (
	"slices"
	"testing"
	"time"

	"sync-agent/state/entry"
)

func TestLastMomentsAreOneForEachPeriodOfAllJobs(t *testing.T) {
	t.Parallel()
	at := func(day, hour, minute int) time.Time { return time.Date(2027, 3, day, hour, minute, 0, 0, time.Local) }
	b := bucket{objects: map[entry.Key][]byte{}}
	for job, moments := range map[entry.JobID][]time.Time{
		"a": {at(1, 9, 0), at(1, 9, 30), at(3, 8, 0), at(3, 10, 0), at(3, 10, 5)},
		"b": {at(1, 9, 45), at(2, 0, 0)},
	} {
		for _, moment := range moments {
			b.objects[folderOf(job)+entry.Key(newName(moment, entry.Span{}, nil))] = nil
		}
	}
	for _, test := range []struct {
		period Period
		since  time.Time
		want   []time.Time
	}{
		{Hour, time.Time{}, []time.Time{at(3, 10, 5), at(3, 8, 0), at(2, 0, 0), at(1, 9, 45)}},
		{Day, time.Time{}, []time.Time{at(3, 10, 5), at(2, 0, 0), at(1, 9, 45)}},
		{Day, at(2, 12, 0), []time.Time{at(3, 10, 5), at(2, 0, 0)}},
		{Month, time.Time{}, []time.Time{at(3, 10, 5)}},
	} {
		got, err := LastMoments(t.Context(), Options{Bucket: b, Prefix: "folder/"}, test.period, test.since)
		if err != nil || !slices.EqualFunc(got, test.want, time.Time.Equal) {
			t.Errorf("period %d since %v: %v (%v), want %v", test.period, test.since, got, err, test.want)
		}
	}
}
