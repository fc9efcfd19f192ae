package localfs

import (
	"context"
	"errors"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"sync-agent/state/entry"
)

// These bound the memory of a scan, whatever the size of a directory.
const (
	batchSize = 2048
	longRun   = 8 << 20 // bytes of names, for one huge directory at a time
)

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
	ctx       context.Context
	group     *errgroup.Group
	visitor   entry.Visitor
	inLongRun atomic.Bool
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
	if err := s.ctx.Err(); err != nil {
		return err // that is no fault of the directory's
	}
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
	names, last, err := s.readRun(d, nil, 0)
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
		pieces   sync.WaitGroup
		occupied atomic.Bool
		room     int
	)
	defer pieces.Wait() // they use d
	if s.inLongRun.CompareAndSwap(false, true) {
		defer s.inLongRun.Store(false)
		room = longRun
	}
	for last := false; !last; names = nil {
		var err error
		if names, last, err = s.readRun(d, names, room); err != nil {
			return s.report(d.path, err)
		}
		for piece := range slices.Chunk(names, batchSize) {
			pieces.Add(1)
			err := s.share(func() error {
				defer pieces.Done()
				items := s.examineSpan(d, piece)
				if slices.ContainsFunc(items, occupies) {
					occupied.Store(true)
				}
				return s.deliver(d, entry.Piece, items)
			})
			if err != nil {
				return err
			}
		}
	}
	pieces.Wait()
	if err := s.deliver(d, entry.Piece, s.ownItems(d, occupied.Load())); err != nil {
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

// readRun adds the next names, a batch of them or as many as fit in room bytes, and
// says whether they are the last. They come sorted, since the index is, and a
// directory's own order would touch another of its pages for each name.
func (s *scan) readRun(d *directory, names []string, room int) (_ []string, last bool, err error) {
	for !last && (len(names) < batchSize || room > 0) {
		if err := s.ctx.Err(); err != nil {
			return nil, false, err // a long run takes a while on a slow file system
		}
		more, err := d.Readdirnames(batchSize - len(names)%batchSize)
		if last = errors.Is(err, io.EOF); err != nil && !last {
			return nil, false, describe("list", err)
		}
		for _, name := range more {
			room -= len(name) + 16
		}
		if names == nil {
			names = more
		} else {
			names = append(names, more...)
		}
	}
	slices.Sort(names)
	return names, last, nil
}
