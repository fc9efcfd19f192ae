package fleet

import (
	"cmp"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"sync-agent/state/entry"
)

const (
	// fileWeight is how many bytes take about as long as a file's requests do.
	fileWeight = 256 << 10
	// minShardWeight is a weight below which a shard is not worth its start.
	minShardWeight = 16 << 20
	// maxSamples leaves each of MaxShards a hundred or more.
	maxSamples = 1 << 18
	maxMounts  = 256
)

// survey weighs a listing that comes in no order, in flat memory. A file stays in
// the sample with a chance in proportion to its weight, and then stands for at
// least the threshold; so heavy files are all known, and light ones evenly.
type survey struct {
	naming   entry.Naming
	capacity int // of samples

	mu        sync.Mutex
	samples   []sample
	threshold float64
	files     int64
	mounts    []entry.Path
}

type sample struct {
	key    entry.Key
	weight float64
}

func (s *survey) keeps(file sample) bool {
	chance := float64(xxh3.HashString(string(file.key))>>11) / (1 << 53)
	return chance*s.threshold < file.weight
}

func (s *survey) Enter(dir entry.Path, volume entry.Volume) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if volume.Mounted && len(s.mounts) < maxMounts {
		s.mounts = append(s.mounts, dir)
	}
	return nil
}

func (*survey) Complete(entry.Path, bool) error { return nil }

func (s *survey) Visit(batch entry.Batch) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range batch.Items {
		item := &batch.Items[i]
		if item.Verdict != entry.Eligible || item.Path.IsDir() || entry.Key(item.Path).Reserved() {
			continue
		}
		s.files++
		file := sample{key: s.naming.Key(&item.Entry), weight: float64(fileWeight + max(item.Size, 0))}
		if s.keeps(file) {
			s.samples = append(s.samples, file)
		}
		for len(s.samples) > s.capacity {
			s.threshold = 1.25 * max(s.threshold, fileWeight)
			s.samples = slices.DeleteFunc(s.samples, func(file sample) bool { return !s.keeps(file) })
		}
	}
	return nil
}

func (s *survey) found() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.files
}

// cuts makes up to that many shards of like weight, each with at least one file.
// Zero shards is as many as are worth while.
func (s *survey) cuts(shards int) (cuts []entry.Key) {
	slices.SortFunc(s.samples, func(a, b sample) int { return cmp.Compare(a.key, b.key) })
	s.samples = slices.CompactFunc(s.samples, func(a, b sample) bool { return a.key == b.key })
	var total, before float64
	for _, file := range s.samples {
		total += max(file.weight, s.threshold)
	}
	if shards == 0 {
		shards = int(min(max(total/minShardWeight, 1), MaxShards))
	}
	// A file belongs to the share that its middle is in, so a huge one has a shard to itself.
	previous := 0
	for i, file := range s.samples {
		weight := max(file.weight, s.threshold)
		share := int((before + weight/2) / total * float64(shards))
		if i > 0 && share != previous {
			cuts = append(cuts, s.samples[i-1].key)
		}
		previous = share
		before += weight
	}
	return cuts
}
