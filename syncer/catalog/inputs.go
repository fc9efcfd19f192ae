package catalog

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"sync-agent/state"
	"sync-agent/state/entry"
)

// runBytes is how much of the journal is sorted in memory at a time.
const runBytes = 8 << 20

// inputs are what goes into a segment, each in order.
type inputs struct {
	dir     string
	cursors []*cursor // newest first
	newOnes int       // how many of the cursors are the journal's
	changes int64     // of the journal
	files   []*os.File
}

func (in *inputs) close() {
	for _, file := range in.files {
		file.Close()
	}
}

func (in *inputs) readJournal(ctx context.Context, db *state.DB, lastRow int64) error {
	var run []entry.PackedChange
	var size int
	err := db.ReadJournal(lastRow, func(row []byte) error {
		changes, err := entry.SplitChanges(row)
		if err != nil {
			return err
		}
		run = append(run, changes...)
		in.changes += int64(len(changes))
		if size += len(row); size < runBytes {
			return nil
		}
		err = in.spill(ctx, sorted(run))
		run = nil
		size = 0
		return err
	})
	in.cursors = append(in.cursors, &cursor{rest: sorted(run)})
	slices.Reverse(in.cursors)
	in.newOnes = len(in.cursors)
	return err
}

// sorted takes changes oldest first, and puts the newest of each key first.
func sorted(changes []entry.PackedChange) []entry.PackedChange {
	type numbered struct {
		place  place
		number int
	}
	order := make([]*numbered, len(changes))
	all := make([]numbered, len(changes))
	for i, change := range changes {
		all[i] = numbered{placeOf(change.Key()), i}
		order[i] = &all[i]
	}
	slices.SortFunc(order, func(a, b *numbered) int { return cmp.Or(a.place.compare(b.place), b.number-a.number) })
	inOrder := make([]entry.PackedChange, len(changes))
	for i, one := range order {
		inOrder[i] = changes[one.number]
	}
	return inOrder
}

// spill puts a run in a file of its own, which goes with the copies that are no longer needed.
func (in *inputs) spill(ctx context.Context, run []entry.PackedChange) error {
	file, err := os.CreateTemp(in.dir, "run-")
	if err != nil {
		return err
	}
	in.files = append(in.files, file)
	buffered := bufio.NewWriter(file)
	w := &segmentWriter{to: buffered}
	for _, change := range run {
		if err := w.add(change); err != nil {
			return err
		}
	}
	if err := errors.Join(w.end(Header{}), buffered.Flush()); err != nil {
		return err
	}
	return in.add(ctx, file)
}

func (in *inputs) addCopies(ctx context.Context, links []link) error {
	for _, l := range slices.Backward(links) {
		file, err := os.Open(filepath.Join(in.dir, l.Name))
		if err == nil {
			in.files = append(in.files, file)
			err = in.add(ctx, file)
		}
		if err != nil {
			return fmt.Errorf("%w: %w", errCopyLost, err)
		}
	}
	return nil
}

func (in *inputs) add(ctx context.Context, file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	s, err := openSegment(ctx, info.Size(), func(_ context.Context, p []byte, offset int64) error {
		_, err := file.ReadAt(p, offset)
		return err
	}, nil)
	if err != nil {
		return err
	}
	c, err := s.seek(ctx, place{})
	in.cursors = append(in.cursors, c)
	return err
}

func (in *inputs) merge(ctx context.Context, visit func(m *merged, isNew bool) error) error {
	err := merge(ctx, in.cursors, func(m *merged) error { return visit(m, m.from < in.newOnes) })
	if errors.Is(err, errDamaged) {
		return fmt.Errorf("%w: %w", errCopyLost, err)
	}
	return err
}
