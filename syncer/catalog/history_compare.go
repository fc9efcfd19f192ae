package catalog

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"sync-agent/state/entry"
)

// compare visits the best entries of each key below a folder that may differ between two moments of one History.
// Either may be nil. It reads through only the segments that the two do not share.
func compare(ctx context.Context, older, newer *Catalog, dir entry.Key, visit func(was, is *Entry)) error {
	var bases []entry.Key
	for _, l := range slices.Concat(older.logs, newer.logs) {
		bases = append(bases, l.Base)
	}
	for _, base := range slices.Compact(slices.Sorted(slices.Values(bases))) {
		differing := slices.Concat(older.segmentsNotIn(newer, base), newer.segmentsNotIn(older, base))
		err := eachKey(ctx, differing, dir[min(len(dir), len(base)):], func(own entry.Key) error {
			was, err := older.Find(ctx, base+own)
			if err != nil {
				return err
			}
			is, err := newer.Find(ctx, base+own)
			if err != nil {
				return err
			}
			// Jobs at different prefixes may both have the key.
			if either := cmp.Or(is.Best(""), was.Best("")); either != nil && either.Log.Base == base && !own.Reserved() {
				visit(was.Best(""), is.Best(""))
			}
			return nil
		})
		if _, isFault := errors.AsType[*Fault](err); err != nil && !isFault {
			err = blame(ctx, base+entry.CatalogFolder, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// segmentKeys are in the order of the segments.
func (l *Log) segmentKeys() []entry.Key {
	keys := []entry.Key{l.folder() + entry.Key(l.head.text)}
	for _, link := range slices.Backward(l.Header.Chain) {
		keys = append(keys, l.folder()+entry.Key(link.Name))
	}
	return keys
}

// segmentsNotIn picks among the logs at one prefix.
func (c *Catalog) segmentsNotIn(other *Catalog, base entry.Key) (segments []*segment) {
	shared := map[entry.Key]bool{}
	for _, l := range other.logs {
		for _, key := range l.segmentKeys() {
			shared[key] = true
		}
	}
	for _, l := range c.logs {
		for i, key := range l.segmentKeys() {
			if l.Base == base && !shared[key] {
				segments = append(segments, l.segments[i])
			}
		}
	}
	return segments
}

// eachKey visits once each key below a folder that any of the segments has.
func eachKey(ctx context.Context, segments []*segment, dir entry.Key, visit func(entry.Key) error) (err error) {
	cursors := make([]*cursor, len(segments))
	for i, s := range segments {
		cursors[i], err = s.seek(ctx, place{dir: []byte(dir)})
		if err != nil {
			return err
		}
	}
	return merge(ctx, cursors, func(m *merged) error {
		switch {
		case !bytes.HasPrefix(m.place.dir, []byte(dir)):
			return errEnough
		case !m.newest:
			return nil
		}
		return visit(entry.Key(m.change.Key()))
	})
}

// liveRecord is nil unless there is an entry, and its path is in the source.
func liveRecord(e *Entry) *entry.Record {
	if e == nil || e.Fate != entry.Live {
		return nil
	}
	return &e.Record
}
