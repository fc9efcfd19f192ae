package fusefs

import (
	"fmt"
	"strings"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/store/s3"
)

func TestAWalkIsListedAheadAndOnce(t *testing.T) {
	t.Parallel()
	sizes := map[entry.Key]int64{}
	for i := range 50 {
		sizes[entry.Key(fmt.Sprintf("top/d%02d/file", i))] = 1
	}
	bucket := newFakeBucket(sizes)
	index := bucket.index(t)
	_, err := index.List(t.Context(), "top/")
	must(t, err)
	bucket.await(t, "one look has made one request", func() bool { return len(bucket.listed) == 1 })
	bucket.await(t, "a directory is listed before the walk is there", func() bool {
		go index.List(t.Context(), "top/d00/") //nolint:errcheck // the fake cannot fail
		return bucket.listed["top/d10/"] > 0
	})
	walk(t, quietNamespace(index), entry.Root)
	bucket.await(t, "the walk is over", func() bool { return len(bucket.listed) == 52 })
	for dir, times := range bucket.listed {
		if times != 1 {
			t.Errorf("%s was listed %d times", dir, times)
		}
	}
}

func TestAHugeListingLeavesMemory(t *testing.T) {
	t.Parallel()
	page := s3.Page{Objects: make([]entry.Object, spillAt), Folders: []entry.Key{"7/"}}
	for i := range page.Objects {
		page.Objects[i] = entry.Object{Key: entry.Key(fmt.Sprint(i)), Size: int64(i)}
	}
	s := &snapshot{}
	must(t, s.add(entry.Root, page))
	must(t, s.add(entry.Root, s3.Page{Folders: []entry.Key{"7-/"}}))
	nodes, err := s.From("7", 4)
	must(t, err)
	if got := fmt.Sprint(nodes[0].Size, nodes[1].Path, nodes[2].Path, nodes[3].Path); len(s.objects) > 0 || got != "77-/7/70" {
		t.Errorf("%d entries are in memory, and it gives %s", len(s.objects), got)
	}
}

func TestLongKeysWeighMore(t *testing.T) {
	t.Parallel()
	s := &snapshot{}
	must(t, s.add(entry.Root, s3.Page{Folders: []entry.Key{entry.Key(strings.Repeat("k", 32*usualKeyBytes))}}))
	if s.weight() < 32 {
		t.Errorf("it weighs %d", s.weight())
	}
}
