package fusefs

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"sync-agent/state/entry"
)

func TestAFlatListingFormsTheSameTree(t *testing.T) {
	t.Parallel()
	pieces := []string{"a", "a", "b", "-", ".", "/", "/", "/", "0", "1:"}
	for seed := range uint64(15) {
		random := rand.New(rand.NewPCG(seed, 0))
		table, err := newFlatTable(entry.Root)
		must(t, err)
		sizes := map[entry.Key]int64{}
		for range 60 {
			var key entry.Key
			for range 1 + random.IntN(6) {
				key += entry.Key(pieces[random.IntN(len(pieces))])
			}
			sizes[key] = 0
			must(t, table.add([]entry.Object{{Key: "prefix/" + key}}, "prefix/"))
		}
		table.expires = time.Now().Add(time.Hour)
		bucket := newFakeBucket(sizes)
		index := bucket.index(t)
		index.flat = &flatLister{latest: &flatListing{table: table}}
		if got, want := walk(t, quietNamespace(index), entry.Root), treeOf(sizes); !slices.Equal(got, want) {
			t.Fatalf("seed %d:\n got %q\nwant %q", seed, got, want)
		}
		bucket.await(t, "only the top has been listed", func() bool { return len(bucket.listed) == 1 })
	}
}
