package catalog

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"sync-agent/state/entry"
)

type countingBucket struct {
	bucket
	mu    sync.Mutex
	reads map[entry.Key]int
}

func (b *countingBucket) Read(ctx context.Context, object entry.Ref, p []byte, offset int64) error {
	b.mu.Lock()
	b.reads[object.Key]++
	b.mu.Unlock()
	return b.bucket.Read(ctx, object, p, offset)
}

func sizeAt(t *testing.T, timeline *Timeline, at time.Time, key entry.Key) int64 {
	t.Helper()
	c, err := timeline.At(t.Context(), "", at)
	must(t, err)
	all, err := c.Find(t.Context(), key)
	must(t, err)
	return all.Best("").Size
}

func TestATimelineFetchesEachSegmentOnce(t *testing.T) {
	j := newJob(t)
	var moments []time.Time
	for round := range 40 {
		j.commit(stored("edited", int64(round)), stored(entry.Path(fmt.Sprint("f", round)), 1))
		j.publish()
		moments = append(moments, time.Now())
	}
	b := &countingBucket{bucket: j.bucket(), reads: map[entry.Key]int{}}
	timeline := NewTimeline(b, time.Hour)
	for round, at := range moments {
		if size := sizeAt(t, timeline, at, "edited"); size != int64(round) {
			t.Errorf("moment %d has the file of moment %d", round, size)
		}
	}
	for key := range b.objects {
		if b.reads[key] != 1 {
			t.Errorf("%s is fetched %d times", key, b.reads[key])
		}
	}
}

func TestATimelineKeepsOnlySoMuch(t *testing.T) {
	j := newJob(t)
	j.commit(stored("f", 7))
	j.publish()
	timeline := NewTimeline(j.bucket(), time.Hour)
	now := time.Now()
	for i := range 2 * openMoments {
		sizeAt(t, timeline, now.Add(time.Duration(i)), "f")
	}
	if open := timeline.current.moments.Len(); open != openMoments {
		t.Errorf("%d moments are open", open)
	}
	for limit, reach := range map[string]func(*generation){
		"bytes": func(g *generation) { g.spool.size += sharedBytes },
		"age":   func(g *generation) { g.ends = now },
		"segments": func(g *generation) {
			for i := range sharedSegments {
				g.segments[entry.Key(fmt.Sprint(i))] = openedSegment{}
			}
		},
	} {
		spent := timeline.current
		reach(spent)
		if size := sizeAt(t, timeline, now, "f"); size != 7 || timeline.current == spent {
			t.Errorf("past the limit on %s, the size is %d, and all is kept: %t", limit, size, timeline.current == spent)
		}
	}
}

func TestAFolderWithoutAnEntryIsKnownByWhatItHolds(t *testing.T) {
	j := newJob(t)
	for _, path := range []entry.Path{"top", "a/f", "a/g", "a/deep/er/f", "a-/f", "a0/deep/f", "left/f"} {
		j.commit(stored(path, 1))
	}
	j.commit(outcome("left/f", entry.Left))
	j.publish()
	c, err := Open(t.Context(), Options{Bucket: j.bucket()})
	must(t, err)
	defer c.Close()
	for dir, want := range map[entry.Key][]entry.Key{"": {"a-/", "a/", "a0/"}, "a/": {"a/deep/"}, "a-/": nil} {
		var got []entry.Key
		must(t, c.OccupiedFolders(t.Context(), dir, func(folder entry.Key) error {
			got = append(got, folder)
			return nil
		}))
		if !slices.Equal(got, want) {
			t.Errorf("%q has %q, want %q", dir, got, want)
		}
	}
	for dir, want := range map[entry.Key]bool{"a0/": true, "a/deep/er/": true, "left/": false, "top/": false} {
		if got, err := c.IsOccupied(t.Context(), dir); got != want || err != nil {
			t.Errorf("%q is occupied: %t, %v", dir, got, err)
		}
	}
}
