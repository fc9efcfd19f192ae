package state

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"sync-agent/state/entry"
)

// Sample returns n records from all over the index, or all that there are, whose
// objects were stored by the given time. Zero is any time.
func (r *Reader) Sample(n int, storedBy time.Time) ([]entry.Record, error) {
	until := int64(math.MaxInt64)
	if !storedBy.IsZero() {
		until = storedBy.Unix()
	}
	lastDir, err := r.number("SELECT max(id) FROM dirs")
	if err != nil {
		return nil, err
	}
	var sample []entry.Record
	picked := func(record entry.Record) bool {
		return slices.ContainsFunc(sample, func(other entry.Record) bool { return other.Path == record.Path })
	}
	for len(sample) < n && lastDir >= 0 {
		start := rand.Int64N(lastDir + 1)
		near, err := collect(r, scanRecord,
			selectRecords+"WHERE f.dir >= ? AND f.etag IS NOT NULL AND f.uploaded <= ? ORDER BY f.dir, f.name LIMIT 64", start, until)
		if err != nil {
			return nil, err
		}
		near = slices.DeleteFunc(near, picked)
		if len(near) == 0 {
			lastDir = start - 1
			continue
		}
		sample = append(sample, near[rand.IntN(len(near))])
	}
	return sample, nil
}
