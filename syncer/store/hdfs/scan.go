package hdfs

import (
	"cmp"
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"sync-agent/state/entry"
)

const (
	// listers is how many folders are listed at once.
	listers = 16
	// batchSize is how many names make a folder's listing go in pieces.
	batchSize = 2048
)

// scan lists a tree in parallel. Trouble with a folder is reported to the visitor as an
// item. Only the visitor's own errors, cancellation and an outage that is given up end it.
type scan struct {
	tree    *tree
	ctx     context.Context
	workers *errgroup.Group
	visitor entry.Visitor
	// volume is the root's.
	volume entry.Volume
}

func (t *tree) scan(ctx context.Context, scope entry.Scope, volume entry.Volume, visitor entry.Visitor) error {
	if t.filter.Check(scope.Dir) != "" {
		return nil
	}
	s := &scan{tree: t, visitor: visitor, volume: volume}
	s.workers, s.ctx = errgroup.WithContext(ctx)
	s.workers.SetLimit(listers)
	s.workers.Go(func() error {
		top, err := t.findFolder(s.ctx, scope.Dir)
		switch {
		case err != nil:
			return s.report(scope.Dir, err)
		case scope.Names != nil:
			return s.listNamed(top, scope.Names)
		}
		return s.list(top)
	})
	return s.workers.Wait()
}

// report tells the visitor about a folder that could not be listed.
func (s *scan) report(dir entry.Path, err error) error {
	if s.ctx.Err() != nil || !isAnswer(err) {
		return cmp.Or(context.Cause(s.ctx), err)
	}
	return s.visitor.Visit(entry.Batch{Dir: dir, Extent: entry.Named, Items: []entry.Item{troubled(dir, err)}})
}

func troubled(path entry.Path, err error) entry.Item {
	if errors.Is(err, entry.ErrAbsent) {
		return entry.Item{Entry: entry.Entry{Path: path}, Verdict: entry.Absent}
	}
	return entry.Item{Entry: entry.Entry{Path: path}, Verdict: entry.Unreadable, Err: err}
}

func (s *scan) listNamed(f folder, names []string) error {
	own, err := s.tree.probe(s.ctx, f)
	if err != nil {
		return s.report(f.path, err)
	}
	items := []entry.Item{{Entry: own}}
	for _, name := range names {
		path := f.path + entry.Path(name)
		st, err := s.tree.client.find(s.ctx, path)
		switch {
		case err == nil:
			items = append(items, s.tree.itemOf(path, st))
		case isAnswer(err) && s.ctx.Err() == nil:
			items = append(items, troubled(path, err))
		default:
			return err
		}
	}
	return s.visitor.Visit(entry.Batch{Dir: f.path, Extent: entry.Named, Items: items})
}

// listing is what a folder has shown since its last batch.
type listing struct {
	items    []entry.Item
	subdirs  []folder
	occupied bool // by any name so far, of this span or not
	inPieces bool
}

func (s *scan) list(f folder) error {
	var volume entry.Volume
	if f.path == entry.Root {
		volume = s.volume
	}
	if err := s.visitor.Enter(f.path, volume); err != nil {
		return s.report(f.path, err)
	}
	var found listing
	var visitErr error
	err := s.tree.eachPage(s.ctx, f.path, detail(s.tree.isSource), func(children []*status) bool {
		if len(found.items) >= batchSize {
			found.inPieces = true
			visitErr = s.deliver(f.path, &found)
		}
		s.add(&found, f, children)
		return visitErr == nil
	})
	switch {
	case visitErr != nil:
		return visitErr
	case err != nil:
		return s.report(f.path, err)
	}
	if s.tree.span.Holds(entry.Key(s.tree.client.Naming.Spell(f.path))) {
		own, err := s.tree.describe(s.ctx, f, !found.occupied)
		if err != nil {
			return s.report(f.path, err)
		}
		found.items = append(found.items, entry.Item{Entry: own})
	}
	if err := s.deliver(f.path, &found); err != nil || !found.inPieces {
		return err
	}
	return s.visitor.Complete(f.path, false)
}

func (s *scan) add(found *listing, f folder, children []*status) {
	wholly := s.tree.span == entry.Span{}
	for _, child := range children {
		item := s.tree.itemOf(f.path+entry.Path(child.GetPath()), child)
		found.occupied = found.occupied || item.Occupies()
		if !wholly && !s.tree.span.Lists(&item, s.tree.client.Naming) {
			continue
		}
		found.items = append(found.items, item)
		if item.Verdict == entry.Subdir {
			found.subdirs = append(found.subdirs, folder{path: item.Path, own: child, parent: f.own})
		}
	}
}

// deliver hands a batch to the visitor. It then lists each of its folders on an idle
// worker, or else at once, so that no list of waiting work grows.
func (s *scan) deliver(dir entry.Path, found *listing) error {
	batch := entry.Batch{Dir: dir, Extent: entry.Whole, Items: found.items}
	if found.inPieces {
		batch.Extent = entry.Piece
	}
	subdirs := found.subdirs
	found.items = nil
	found.subdirs = nil
	if err := s.visitor.Visit(batch); err != nil {
		return err
	}
	for _, subdir := range subdirs {
		list := func() error { return s.list(subdir) }
		if s.workers.TryGo(list) {
			continue
		}
		if err := list(); err != nil {
			return err
		}
	}
	return nil
}
