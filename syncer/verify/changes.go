package verify

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"sync-agent/state"
	"sync-agent/state/entry"
)

// Change is what happened to a path while the comparison ran.
type Change string

const (
	Edited  Change = "edited"
	Added   Change = "added"
	Removed Change = "removed"
)

// census is one listing of the source, kept to be held against another. Equal
// sums show that two agree, so only a source that has changed costs any sorting.
type census struct {
	batches   *state.Batches // of paths, each with its length before it and its stamp after it
	low, high atomic.Uint64  // the sums of the stamps' halves
}

func newCensus() (*census, error) {
	batches, err := state.NewBatches()
	return &census{batches: batches}, err
}

func (s *census) close() { s.batches.Close() }

// add leaves out what the filters do, whose changes are nothing to the job.
func (s *census) add(batch entry.Batch) error {
	var packed []byte
	for i := range batch.Items {
		item := &batch.Items[i]
		if item.Verdict == entry.Subdir || item.Verdict == entry.Excluded {
			continue
		}
		stamp := stampOfItem(item, batch.InodesMayChange)
		s.low.Add(binary.LittleEndian.Uint64(stamp[:8]))
		s.high.Add(binary.LittleEndian.Uint64(stamp[8:]))
		packed = append(appendTexts(packed, string(item.Path)), stamp[:]...)
	}
	if packed == nil {
		return nil
	}
	return s.batches.Add(packed)
}

func (s *census) equals(other *census) bool {
	return s.low.Load() == other.low.Load() && s.high.Load() == other.high.Load()
}

// sortInto gives each path a row of the tag and its stamp.
func (s *census) sortInto(ctx context.Context, table *state.Groups, tag string) error {
	return s.batches.Each(func(packed []byte) error {
		var rows [][2]string
		for len(packed) > 0 {
			length, start := binary.Uvarint(packed)
			pathEnd := start + int(length)
			stampEnd := pathEnd + len(entry.Digest{})
			rows = append(rows, [2]string{string(packed[start:pathEnd]), tag + string(packed[pathEnd:stampEnd])})
			packed = packed[stampEnd:]
		}
		if err := table.Add(rows...); err != nil {
			return err
		}
		return context.Cause(ctx)
	})
}

// recounter receives the source's second listing.
type recounter struct {
	volumeCheck
	census *census
}

func (r recounter) Visit(batch entry.Batch) error {
	isAbsent := func(item entry.Item) bool { return item.Verdict == entry.Absent }
	if slices.ContainsFunc(batch.Items, isAbsent) {
		batch.Items = slices.DeleteFunc(slices.Clone(batch.Items), isAbsent)
	}
	return r.census.add(batch)
}

// findChanges lists the source once more, and reports each path that is not as the first listing had it.
func (c *comparison) findChanges(ctx context.Context) error {
	c.progress.Listing.Store(true)
	after, err := newCensus()
	if err != nil {
		return err
	}
	defer after.close()
	if err := c.opts.Source.Scan(ctx, entry.Scope{Dir: entry.Root}, recounter{c.volumes, after}); err != nil {
		return fmt.Errorf("list the source again, to see whether it has changed: %w", err)
	}
	if after.equals(c.before) {
		return nil
	}
	both, err := state.NewGroups()
	if err != nil {
		return err
	}
	defer both.Close()
	if err := c.before.sortInto(ctx, both, tagBefore); err != nil {
		return err
	}
	if err := after.sortInto(ctx, both, tagAfter); err != nil {
		return err
	}
	return both.Each(func(path string, rows []string) error {
		change := changeIn(rows)
		if change == "" {
			return context.Cause(ctx)
		}
		cause := entry.Refusal("it was "+string(change)+" while the verification ran", "stop what writes to the source, sync, and verify again")
		return c.report(Finding{Result: Changed, Path: entry.Path(path), Change: change, Err: cause})
	})
}

// changeIn takes a path's rows, in order. It is empty if the path has not changed.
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
