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
	// sortBufferBytes is how many bytes of names are sorted together, for one huge directory at a time.
	sortBufferBytes = 8 << 20
	// stringBytes is what a name costs besides its characters.
	stringBytes = 16
)

// Scan lists a scope in parallel. Trouble with a path is reported to the visitor
// as an item; only the visitor's own errors and cancellation end the scan.
func (t *Tree) Scan(ctx context.Context, scope entry.Scope, visitor entry.Visitor) error {
	if t.Filter.Check(scope.Dir) != "" {
		return nil
	}
	mounts, ctx := errgroup.WithContext(ctx)
	whole := &scan{tree: t, whole: ctx, mounts: mounts, visitor: visitor, sortBufferTaken: new(atomic.Bool)}
	whole.apart(func(s *scan) error {
		d, err := t.openDir(scope.Dir)
		switch {
		case err != nil:
			return s.report(scope.Dir, err)
		case scope.Names != nil:
			return s.listNamed(d, scope.Names)
		}
		return s.list(d)
	})
	return mounts.Wait()
}

// apart gives a part of the scan workers of its own, so that a mount that hangs holds no others.
func (s *scan) apart(begin func(*scan) error) {
	part := *s
	s.mounts.Go(func() error {
		part.workers, part.ctx = errgroup.WithContext(part.whole)
		// More than the cores, because on cold disks and NFS a stat mostly waits.
		part.workers.SetLimit(min(4*runtime.GOMAXPROCS(0), 32))
		part.workers.Go(func() error { return begin(&part) })
		return part.workers.Wait()
	})
}

type scan struct {
	tree            *Tree
	whole           context.Context
	mounts          *errgroup.Group // runs the parts
	ctx             context.Context // of this part
	workers         *errgroup.Group
	visitor         entry.Visitor
	sortBufferTaken *atomic.Bool
}

// share runs work on an idle worker, or else at once, so that no list of waiting work grows.
func (s *scan) share(work func() error) error {
	if s.workers.TryGo(work) {
		return nil
	}
	return work()
}

// report tells the visitor about a directory that could not be listed.
func (s *scan) report(dir entry.Path, err error) error {
	if err := s.ctx.Err(); err != nil {
		return err // that is no fault of the directory's
	}
	item := entry.Item{Entry: entry.Entry{Path: dir}, Verdict: verdictOf(err), Err: err}
	return s.visitor.Visit(entry.Batch{Dir: dir, Extent: entry.Named, Items: []entry.Item{item}})
}

func (s *scan) listNamed(d *directory, names []string) error {
	defer d.close()
	own, err := s.tree.probeDir(d)
	if err != nil {
		return s.report(d.path, err)
	}
	items := append(s.tree.examine(d, names), entry.Item{Entry: own})
	return s.visitor.Visit(entry.Batch{Dir: d.path, Extent: entry.Named, Items: items})
}

func (s *scan) list(d *directory) error {
	defer d.close()
	volume, err := s.tree.volumeOf(d)
	if err != nil {
		return s.report(d.path, err)
	}
	if err := s.visitor.Enter(d.path, volume); err != nil {
		return s.report(d.path, err)
	}
	names, last, err := s.readNames(d, nil, 0)
	if err != nil {
		return s.report(d.path, err)
	}
	if !last {
		return s.listInPieces(d, names)
	}
	items := s.tree.examineSpan(d, names)
	items = append(items, s.tree.ownItems(d, slices.ContainsFunc(items, entry.Item.Occupies))...)
	d.close() // or a deep tree would hold a descriptor for each level
	return s.deliver(d, entry.Whole, items)
}

// listInPieces goes on with a directory that has more names than those already read.
func (s *scan) listInPieces(d *directory, names []string) error {
	var (
		pieces   sync.WaitGroup
		occupied atomic.Bool
		room     int
	)
	defer pieces.Wait() // they use d
	if s.sortBufferTaken.CompareAndSwap(false, true) {
		defer s.sortBufferTaken.Store(false)
		room = sortBufferBytes
	}
	for last := false; !last; {
		var err error
		names, last, err = s.readNames(d, names, room)
		if err != nil {
			return s.report(d.path, err)
		}
		for piece := range slices.Chunk(names, batchSize) {
			pieces.Add(1)
			err := s.share(func() error {
				defer pieces.Done()
				items := s.tree.examineSpan(d, piece)
				if slices.ContainsFunc(items, entry.Item.Occupies) {
					occupied.Store(true)
				}
				return s.deliver(d, entry.Piece, items)
			})
			if err != nil {
				return err
			}
		}
		names = nil
	}
	pieces.Wait()
	if err := s.deliver(d, entry.Piece, s.tree.ownItems(d, occupied.Load())); err != nil {
		return err
	}
	return s.visitor.Complete(d.path, false)
}

// deliver hands a batch to the visitor and then descends into its directories.
func (s *scan) deliver(d *directory, extent entry.Extent, items []entry.Item) error {
	if err := s.ctx.Err(); err != nil {
		return err
	}
	if err := s.visitor.Visit(entry.Batch{Dir: d.path, Extent: extent, Items: items, InodesMayChange: d.mount.inodesMayChange()}); err != nil {
		return err
	}
	// Only the paths are kept, so that the items can be freed during the descent.
	var subdirs []entry.Path
	for i := range items {
		if items[i].Verdict == entry.Subdir {
			subdirs = append(subdirs, items[i].Path)
		}
	}
	mountPoints := remotes().namesIn[d.file.Name()]
	subdirs = slices.DeleteFunc(subdirs, func(path entry.Path) bool {
		_, name := path.Bare().Split()
		isRemote := slices.Contains(mountPoints, name)
		if isRemote {
			s.apart(func(part *scan) error { return part.descend(d, path) })
		}
		return isRemote
	})
	for _, path := range subdirs {
		if err := s.share(func() error { return s.descend(d, path) }); err != nil {
			return err
		}
	}
	return nil
}

func (s *scan) descend(parent *directory, path entry.Path) error {
	child, err := s.tree.openChild(parent, path)
	if err != nil {
		return s.report(path, err)
	}
	return s.list(child)
}

// readNames adds the next names, up to entry.WholeNames or as many as fit in room bytes, and
// says whether they are the last. They come sorted like the index, since in the
// directory's own order each name would touch another of the index's pages.
func (s *scan) readNames(d *directory, names []string, room int) (_ []string, last bool, err error) {
	for !last && (len(names) < entry.WholeNames || room > 0) {
		if err := s.ctx.Err(); err != nil {
			return nil, false, err // filling the room takes a while on a slow file system
		}
		more, err := d.readNames(batchSize - len(names)%batchSize)
		last = errors.Is(err, io.EOF)
		if err != nil && !last {
			return nil, false, describe("list", err)
		}
		for _, name := range more {
			room -= len(name) + stringBytes
		}
		if names == nil {
			names = more // spares most directories a copy
		} else {
			names = append(names, more...)
		}
	}
	slices.Sort(names)
	return names, last, nil
}
