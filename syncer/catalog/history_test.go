package catalog

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
)

// withFakeClock lets a test sleep for days. It begins at noon.
func withFakeClock(t *testing.T, test func(*testing.T)) {
	// These have channels, which must not belong to the test's bubble.
	_, err := decompressor().DecodeAll(compressor().EncodeAll([]byte("x"), nil), nil)
	must(t, err)
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(Day.Start(time.Now().AddDate(0, 0, 2)).Add(12 * time.Hour)))
		test(t)
	})
}

// pagedBucket gives pages as a server does.
type pagedBucket struct {
	bucket
	requests *atomic.Int64
}

func (b pagedBucket) List(ctx context.Context, prefix, after entry.Key, byFolder bool, visit func([]entry.Object, []entry.Key) bool) error {
	return b.bucket.List(ctx, prefix, after, byFolder, func(objects []entry.Object, folders []entry.Key) bool {
		for {
			b.requests.Add(1)
			page := objects[:min(len(objects), 1000)]
			objects = objects[len(page):]
			if !visit(page, folders) || len(objects) == 0 {
				return false
			}
		}
	})
}

func (b pagedBucket) Read(ctx context.Context, object entry.Ref, p []byte, offset int64) error {
	b.requests.Add(1)
	return b.bucket.Read(ctx, object, p, offset)
}

func historyOf(t *testing.T, b bucket, prefix entry.Key) (*History, *atomic.Int64) {
	counting := pagedBucket{bucket: b, requests: &atomic.Int64{}}
	h, err := OpenHistory(t.Context(), counting, prefix)
	must(t, err)
	t.Cleanup(h.Close)
	return h, counting.requests
}

// after commits the outcomes after a pause, as workers would, and returns their moment.
func (j *job) after(pause time.Duration, outcomes ...state.Outcome) time.Time {
	time.Sleep(pause)
	for _, o := range outcomes {
		var err error
		o.Task.Record, err = j.state.Lookup(o.Task.Path)
		must(j.t, err)
	}
	j.commit(outcomes...)
	time.Sleep(time.Second)
	j.publish()
	return time.Now()
}

func wantTimeline(t *testing.T, b bucket, prefix entry.Key, scale Scale, want ...string) *Overview {
	t.Helper()
	h, _ := historyOf(t, b, prefix)
	timeline, err := h.Timeline(t.Context(), scale)
	must(t, err)
	var got []string
	for _, i := range timeline.Intervals {
		got = append(got, fmt.Sprint(i.Start.Format("15h "), i.Activity, i.Mass != nil))
	}
	if !slices.Equal(got, want) || len(h.Faults) > 0 {
		t.Errorf("the timeline is %q with the faults %v, want %q", got, h.Faults, want)
	}
	return timeline
}

func versionsOf(t *testing.T, h *History, name entry.Path) (told []string, versions []*Version) {
	t.Helper()
	for v, err := range h.Versions(t.Context(), name) {
		must(t, err)
		told = append(told, fmt.Sprint(v.Event, " ", v.Entry.Size))
		versions = append(versions, v)
	}
	return told, versions
}

func TestATimelineHasEachPeriodsOwnChanges(t *testing.T) {
	withFakeClock(t, func(t *testing.T) {
		j := newJob(t)
		first := j.after(0, stored("a", 1), stored("d/b", 2))
		j.after(2*time.Hour, stored("a", 10))
		j.after(time.Minute, stored("a", 20), stored("d/c", 40))
		must(t, j.state.DistrustCatalog())
		nextDay := j.after(24*time.Hour, outcome("d/b", entry.Left))
		j.after(time.Hour, outcome("d/b", entry.Returned), outcome("a", entry.Removed))
		b := j.bucket()

		wantTimeline(t, b, "", Scale{Since: first}, "15h {1 0 1 2} false", "14h {0 0 1 0} false", "14h {1 2 0 70} false", "12h {2 0 0 3} false")
		mixed := Scale{Since: first, HoursSince: Day.Start(nextDay)}
		wantTimeline(t, b, "", mixed, "15h {1 0 1 2} false", "14h {0 0 1 0} false", "00h {3 2 0 73} false")
		wantTimeline(t, b, "", Scale{Since: nextDay}, "15h {1 0 1 2} false", "14h {0 0 1 0} false")
		wantTimeline(t, b, "d/", mixed, "15h {1 0 0 2} false", "14h {0 0 1 0} false", "00h {2 0 0 42} false")
		wantTimeline(t, b, "d/", Scale{Since: nextDay}, "15h {1 0 0 2} false", "14h {0 0 1 0} false")
	})
}

func TestATimelineSumsShardsThatWriteAtTheirOwnTimes(t *testing.T) {
	withFakeClock(t, func(t *testing.T) {
		low, high := newJob(t), newJob(t)
		low.keeper.Settings.Span = entry.Span{Through: "m"}
		high.keeper.Settings.Span = entry.Span{After: "m"}
		low.after(0, stored("a", 1))
		high.after(0, stored("y", 2), stored("z", 4))
		low.after(time.Hour, stored("b", 8))
		last := high.after(time.Hour, stored("x", 1))
		low.after(0, outcome("a", entry.Left))
		b := low.bucket()
		maps.Copy(b.objects, high.bucket().objects)

		wantTimeline(t, b, "", Scale{Since: last.Add(-24 * time.Hour)}, "14h {1 0 1 1} false", "13h {1 0 0 8} false", "12h {3 0 0 7} false")
		wantTimeline(t, b, "", Scale{Since: last}, "14h {1 0 1 1} false")
		h, _ := historyOf(t, b, "")
		if told, _ := versionsOf(t, h, "x"); !slices.Equal(told, []string{"renamed_from 1", "added 1"}) {
			t.Errorf("a file that moved to another shard has the versions %q", told)
		}
	})
}

func TestMassChangesOfOneDayAreEachFoundAfterTheyAreConfirmed(t *testing.T) {
	withFakeClock(t, func(t *testing.T) {
		j := newJob(t)
		j.keeper.IsMass = func(d state.Deletions) bool { return d.Waiting >= 2 }
		good := []time.Time{j.after(0, stored("a", 1), stored("b", 2), stored("c", 3), stored("d", 4))}
		for _, pair := range [][2]entry.Path{{"a", "b"}, {"c", "d"}} {
			j.after(time.Hour, outcome(pair[0], entry.Left), outcome(pair[1], entry.Left))
			_, err := j.state.ConfirmDeletions()
			must(t, err)
			good = append(good, j.after(time.Minute))
		}
		j.after(time.Hour, stored("e", 5))

		wantTimeline(t, j.bucket(), "", Scale{Since: good[0]}, "15h {1 0 0 5} false", "14h {0 0 2 0} true", "13h {0 0 2 0} true", "12h {4 0 0 10} false")
		days := Scale{Since: good[0], HoursSince: Day.Start(good[0].AddDate(0, 0, 2))}
		found := wantTimeline(t, j.bucket(), "", days, "00h {5 0 4 15} true").MassChanges
		if len(found) != 2 || !found[0].LastGood.Equal(good[1]) || !found[1].LastGood.Equal(good[0]) || !found[0].Confirmed {
			t.Errorf("the mass changes are %+v, want two after %v", found, good[:2])
		}
	})
}

func TestAKeyThatTheLogHasForgottenIsFound(t *testing.T) {
	withFakeClock(t, func(t *testing.T) {
		j := newJob(t)
		j.after(0, stored("a", 1))
		removed := j.after(time.Hour, outcome("a", entry.Removed))
		for size := range int64(40) {
			j.after(24*time.Hour, stored("busy", size+2))
		}
		h, _ := historyOf(t, j.bucket(), "")
		now, err := h.at(t.Context(), time.Time{})
		must(t, err)
		if packed, _ := now.logs[0].find(t.Context(), "a"); packed != nil {
			t.Fatal("the log still has the dropped key")
		}
		told, versions := versionsOf(t, h, "a")
		if !slices.Equal(told, []string{"deleted 1", "added 1"}) || removed.Sub(versions[0].Recorded) != time.Second {
			t.Errorf("the versions are %q", told)
		}
	})
}

func TestRequestsDoNotFollowTheNumberOfHeads(t *testing.T) {
	withFakeClock(t, func(t *testing.T) {
		const heads = 200
		j := newJob(t)
		first := j.after(0, stored("a", 1))
		j.after(period, stored("a", 2))
		for size := range int64(heads) {
			j.after(period, stored("busy", size+3))
		}
		h, requests := historyOf(t, j.bucket(), "")
		_, err := h.Timeline(t.Context(), Scale{Since: first})
		must(t, err)
		if told, _ := versionsOf(t, h, "a"); len(told) != 2 || requests.Load() > 25 {
			t.Errorf("%d requests for %d heads gave %q", requests.Load(), heads, told)
		}
		// Each version takes a read of its head, and no listing.
		h, requests = historyOf(t, j.bucket(), "")
		if told, _ := versionsOf(t, h, "busy"); len(told) != heads || requests.Load() > heads+10 {
			t.Errorf("%d requests gave %d versions", requests.Load(), len(told))
		}
	})
}

func TestTheFirstHeadAfterATimeIsFoundAmongMany(t *testing.T) {
	t.Parallel()
	b := bucket{objects: map[entry.Key][]byte{}}
	moment := func(i int) time.Time { return time.Unix(1e9, 0).Add(time.Duration(i) * period) }
	const heads = 5000
	for i := range heads {
		b.objects[folderOf("j")+entry.Key(newName(moment(i), entry.Span{}, nil))] = nil
	}
	h, requests := historyOf(t, b, "")
	for _, i := range []int{-1, 0, 1234, heads - 1001, heads - 2} {
		requests.Store(0)
		got, err := h.firstAfter(t.Context(), h.jobs[0], entry.Span{}, moment(i), time.Time{})
		if err != nil || !got.Equal(moment(i+1)) || requests.Load() > 10 {
			t.Errorf("after head %d comes %v (%v), by %d requests", i, got, err, requests.Load())
		}
	}
}

// The model is each path's size at each moment, with zero for none.
func TestVersionsAreThoseOfTheMomentsThatRemain(t *testing.T) {
	for seed := range uint64(6) {
		withFakeClock(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			paths := []entry.Path{"a", "b", "d/c"}
			j := newJob(t)
			tree := map[entry.Path]int64{}
			trees := map[int64]map[entry.Path]int64{}
			for step := range int64(60) {
				path := paths[random.IntN(len(paths))]
				change := stored(path, step+1)
				if tree[path] != 0 && random.IntN(3) == 0 {
					change = outcome(path, []entry.Effect{entry.Left, entry.Removed}[seed%2])
					delete(tree, path)
				} else {
					tree[path] = step + 1
				}
				if random.IntN(20) == 0 {
					must(t, j.state.DistrustCatalog())
				}
				trees[j.after(time.Duration(1+random.IntN(48))*time.Hour, change).UnixNano()] = maps.Clone(tree)
			}
			b := j.bucket()
			if seed >= 2 {
				b = thinned(t, b, random)
			}
			for _, path := range paths {
				wantVersionsOfModel(t, b, path, trees)
			}
		})
	}
}

// thinned has the newest head and some others, each with its chain.
func thinned(t *testing.T, b bucket, random *rand.Rand) bucket {
	kept := bucket{objects: map[entry.Key][]byte{}}
	for i, key := range slices.Sorted(maps.Keys(b.objects)) {
		if i > 0 && random.IntN(8) > 0 {
			continue
		}
		head, _ := parseName(lastName(key))
		c, err := Open(t.Context(), Options{Bucket: b, At: head.written})
		must(t, err)
		for _, needed := range c.logs[0].segmentKeys() {
			kept.objects[needed] = b.objects[needed]
		}
		c.Close()
	}
	return kept
}

func wantVersionsOfModel(t *testing.T, b bucket, path entry.Path, trees map[int64]map[entry.Path]int64) {
	t.Helper()
	var want, got []int64
	for _, key := range slices.Sorted(maps.Keys(b.objects)) {
		head, _ := parseName(lastName(key))
		want = append(want, trees[head.written.UnixNano()][path])
	}
	want = slices.Compact(want)
	if want[len(want)-1] == 0 {
		want = want[:len(want)-1]
	}
	h, _ := historyOf(t, b, "")
	_, versions := versionsOf(t, h, path)
	for _, v := range versions {
		size := v.Entry.Size
		if v.HasLeft() {
			size = 0
		}
		if then := trees[v.Moment.UnixNano()][path]; then != size {
			t.Errorf("%s had the size %d at the moment given for the size %d", path, then, size)
		}
		got = append(got, size)
	}
	// A deleted file's entry may outlive all the moments that had the file.
	if len(got) > 0 && got[len(got)-1] == 0 {
		got = got[:len(got)-1]
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s has versions of the sizes %v, want %v", path, got, want)
	}
}
