package fleet

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"sync-agent/state/entry"
)

func TestShardsAreOfLikeWeightWhateverTheShape(t *testing.T) {
	t.Parallel()
	const files, shards, capacity = 100_000, 16, 16 * 256
	for name, file := range map[string]func(i int) (string, int64){
		"flat": func(i int) (string, int64) { return fmt.Sprintf("%08x", uint32(i)*2654435761), 4096 },
		"deep": func(i int) (string, int64) { return fmt.Sprintf("%d/%d/%d/%d/f", i%3, i%7, i%11, i), 4096 },
		"one full folder": func(i int) (string, int64) {
			return fmt.Sprintf("%d/logs/%d", min(i, 100), i), 0
		},
		"a few heavy files": func(i int) (string, int64) {
			if i < 500 {
				return fmt.Sprint("video/", i), 1 << 30
			}
			return fmt.Sprint("text/", i), 100
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			items := make([]entry.Item, files)
			for at, i := range rand.New(rand.NewPCG(1, 1)).Perm(files) {
				path, size := file(i)
				items[at].Path = entry.Path(path)
				items[at].Size = size
			}
			s := &survey{capacity: capacity}
			if err := s.Visit(entry.Batch{Items: items}); err != nil || len(s.samples) > capacity {
				t.Fatalf("%d samples; %v", len(s.samples), err)
			}
			cuts := s.cuts(shards)
			weights := make([]int64, len(cuts)+1)
			for _, item := range items {
				shard, _ := slices.BinarySearch(cuts, entry.Key(item.Path))
				weights[shard] += item.Size + fileWeight
			}
			if len(weights) != shards || slices.Max(weights) > slices.Min(weights)*3/2 {
				t.Errorf("the shards weigh %d", weights)
			}
		})
	}
}

func TestNoSourceHasMoreThanMaxShards(t *testing.T) {
	t.Parallel()
	s := &survey{capacity: maxSamples}
	for i := range 5000 {
		s.samples = append(s.samples, sample{entry.Key(fmt.Sprint(i)), 1 << 40})
	}
	if shards := len(s.cuts(0)) + 1; shards != MaxShards {
		t.Errorf("%d shards", shards)
	}
}
