package localfs

import (
	"context"
	"errors"
	"io"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"sync-agent/state/entry"
)

// batchSize bounds the memory of a scan, whatever the size of a directory.
const batchSize = 2048

// Scan lists a scope in parallel. Trouble with a path is reported to the visitor
// as an item; only the visitor's own errors and cancellation end the scan.
func (t *Tree) Scan(ctx context.Context, scope entry.Scope, visitor entry.Visitor) error {
	if t.Filter.Check(scope.Dir) != "" {
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	// More than the cores, because on cold disks and NFS a stat mostly waits.
	group.SetLimit(min(4*runtime.GOMAXPROCS(0), 32))
	s := scan{Tree: t, ctx: ctx, group: group, visitor: visitor}
	group.Go(func() error {
		d, err := t.openDir(scope.Dir)
		switch {
		case err != nil:
			return s.report(scope.Dir, err)
		case scope.Names != nil:
			return s.named(d, scope.Names)
		}
		return s.list(d)
	})
	return group.Wait()
}

type scan struct {
	*Tree
	ctx     context.Context
	group   *errgroup.Group
	visitor entry.Visitor
}

// share runs work on an idle worker, or else here: no list of waiting work grows.
func (s *scan) share(work func() error) error {
	if s.group.TryGo(work) {
		return nil
	}
	return work()
}

// report tells the visitor about a directory that could not be listed.
func (s *scan) report(dir entry.Path, err error) error {
	item := entry.Item{Entry: entry.Entry{Path: dir}, Verdict: entry.Unreadable, Err: err}
	if errors.Is(err, entry.ErrAbsent) {
		item.Verdict = entry.Absent
	} else if errors.Is(err, entry.ErrExcluded) {
		item.Verdict = entry.Excluded
	}
	return s.visitor.Visit(entry.Batch{Dir: dir, Extent: entry.Named, Items: []entry.Item{item}})
}

func (s *scan) named(d *directory, names []string) error {
	defer d.Close()
	own, err := s.probeDir(d)
	if err != nil {
		return s.report(d.path, err)
	}
	items := append(s.examine(d, names), entry.Item{Entry: own})
	return s.visitor.Visit(entry.Batch{Dir: d.path, Extent: entry.Named, Items: items})
}

func (s *scan) list(d *directory) error {
	defer d.Close()
	volume, err := d.volume()
	if err == nil {
		err = s.visitor.Enter(d.path, volume)
	}
	if err != nil {
		return s.report(d.path, err)
	}
	names, last, err := readBatch(d)
	switch {
	case err != nil:
		return s.report(d.path, err)
	case !last:
		return s.listInPieces(d, names)
	}
	items := s.examineSpan(d, names)
	items = append(items, s.ownItems(d, slices.ContainsFunc(items, occupies))...)
	d.Close() // or a deep tree would hold a descriptor for each level
	return s.deliver(d, entry.Whole, items)
}

func (s *scan) listInPieces(d *directory, names []string) error {
	var (
		pieces         sync.WaitGroup
		mu             sync.Mutex
		occupied, last bool
		readErr        error
	)
	defer pieces.Wait() // they use d
	for len(names) > 0 {
		piece := names
		pieces.Add(1)
		err := s.share(func() error {
			defer pieces.Done()
			items := s.examineSpan(d, piece)
			mu.Lock()
			occupied = occupied || slices.ContainsFunc(items, occupies)
			mu.Unlock()
			return s.deliver(d, entry.Piece, items)
		})
		if err != nil {
			return err
		}
		if last {
			break
		}
		if names, last, readErr = readBatch(d); readErr != nil {
			return s.report(d.path, readErr)
		}
	}
	pieces.Wait()
	if err := s.deliver(d, entry.Piece, s.ownItems(d, occupied)); err != nil {
		return err
	}
	return s.visitor.Complete(d.path, false)
}

// deliver hands a batch to the visitor and then descends into its directories.
func (s *scan) deliver(d *directory, extent entry.Extent, items []entry.Item) error {
	if err := s.ctx.Err(); err != nil {
		return err
	}
	if err := s.visitor.Visit(entry.Batch{Dir: d.path, Extent: extent, Items: items}); err != nil {
		return err
	}
	var subdirs []entry.Path
	for i := range items {
		if items[i].Verdict == entry.Subdir {
			subdirs = append(subdirs, items[i].Path)
		}
	}
	for _, path := range subdirs {
		err := s.share(func() error {
			child, err := s.openChild(d, path)
			if err != nil {
				return s.report(path, err)
			}
			return s.list(child)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// readBatch returns the next names, and whether they are the last.
func readBatch(d *directory) (names []string, last bool, err error) {
	for len(names) < batchSize {
		more, err := d.Readdirnames(batchSize - len(names))
		if errors.Is(err, io.EOF) {
			return names, true, nil
		} else if err != nil {
			return nil, false, describe("list", err)
		}
		names = append(names, more...)
	}
	return names, false, nil
}
