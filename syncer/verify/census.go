package verify

import (
	"context"
	"encoding/binary"
	"strings"
	"sync/atomic"

	"sync-agent/state"
	"sync-agent/state/entry"
)

// census is how one side stood, kept to be held against how it stands later. Equal
// sums show that two agree, so only those that differ cost any sorting.
type census struct {
	batches   *state.Batches // of names, each with its length before it and its stamp after it
	low, high atomic.Uint64  // the sums of the stamps' halves
}

func newCensus() (*census, error) {
	batches, err := state.NewBatches()
	return &census{batches: batches}, err
}

func (s *census) close() { s.batches.Close() }

// addItems leaves out what the filters do, whose changes are nothing to the job.
func (s *census) addItems(batch entry.Batch) error {
	var packed []byte
	for i := range batch.Items {
		item := &batch.Items[i]
		if item.Verdict != entry.Subdir && item.Verdict != entry.Excluded {
			packed = s.pack(packed, string(item.Path), stampOfItem(item, batch.InodesMayChange))
		}
	}
	return s.store(packed)
}

// addObjects takes only those that hold files.
func (s *census) addObjects(objects []entry.Object) error {
	var packed []byte
	for i := range objects {
		object := &objects[i]
		if !isFolder(entry.Path(object.Key), object.Size) && !object.Key.Reserved() {
			packed = s.pack(packed, string(object.Key), stampOfObject(object.Key, object))
		}
	}
	return s.store(packed)
}

func (s *census) pack(packed []byte, name string, stamp entry.Digest) []byte {
	s.low.Add(binary.LittleEndian.Uint64(stamp[:8]))
	s.high.Add(binary.LittleEndian.Uint64(stamp[8:]))
	return append(appendTexts(packed, name), stamp[:]...)
}

func (s *census) store(packed []byte) error {
	if packed == nil {
		return nil
	}
	return s.batches.Add(packed)
}

// eachChange visits the names that the later census does not have as this one does. What was added has no earlier stamp.
func (s *census) eachChange(ctx context.Context, later *census, visit func(name string, change Change, earlier entry.Digest) error) error {
	if s.low.Load() == later.low.Load() && s.high.Load() == later.high.Load() {
		return nil
	}
	both, err := state.NewGroups()
	if err != nil {
		return err
	}
	defer both.Close()
	if err := s.sortInto(ctx, both, tagBefore); err != nil {
		return err
	}
	if err := later.sortInto(ctx, both, tagAfter); err != nil {
		return err
	}
	return both.Each(func(name string, rows []string) error {
		var earlier entry.Digest
		if stamp, found := strings.CutPrefix(rows[0], tagBefore); found {
			copy(earlier[:], stamp)
		}
		if change := changeIn(rows); change != "" {
			return visit(name, change, earlier)
		}
		return context.Cause(ctx)
	})
}

// sortInto gives each name a row of the tag and its stamp.
func (s *census) sortInto(ctx context.Context, table *state.Groups, tag string) error {
	return s.batches.Each(func(packed []byte) error {
		var rows [][2]string
		for len(packed) > 0 {
			length, start := binary.Uvarint(packed)
			nameEnd := start + int(length)
			stampEnd := nameEnd + len(entry.Digest{})
			rows = append(rows, [2]string{string(packed[start:nameEnd]), tag + string(packed[nameEnd:stampEnd])})
			packed = packed[stampEnd:]
		}
		if err := table.Add(rows...); err != nil {
			return err
		}
		return context.Cause(ctx)
	})
}

// changeIn takes a name's rows, in order. It is empty if it has not changed.
func changeIn(rows []string) Change {
	first := rows[0]
	last := rows[len(rows)-1]
	switch {
	case !strings.HasPrefix(first, tagBefore):
		return Added
	case !strings.HasPrefix(last, tagAfter):
		return Removed
	case len(rows) > 2, first[len(tagBefore):] != last[len(tagAfter):]:
		return Edited
	}
	return ""
}
