package memory

import (
	"context"
	"errors"
	"slices"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// asFile describes the object as a file system would, which has an owner and a mode for everything.
func (o *object) asFile() entry.Entry {
	e := entry.Entry{Path: entry.Path(o.key), Attrs: o.meta.Attrs()}
	if e.Mode == 0 {
		e.Attrs = entry.Attrs{Mode: entry.ModeFile | 0o644}
		if e.Path.IsDir() {
			e.Mode = entry.ModeDir | 0o755
		}
	}
	if e.Path.IsDir() {
		e.Kind = entry.Dir
		return e
	}
	if e.Mode&entry.ModeType == entry.ModeLink {
		e.Kind = entry.Link
	}
	e.Size = int64(len(o.body))
	e.Inode = o.serial
	e.ChangeTime = entry.TimeOf(o.modified)
	e.ModTime = e.ChangeTime
	if stated, ok := o.meta.ModTime(); ok {
		e.ModTime = stated
	}
	return e
}

// entryOf describes the object as a listing of the source does.
func (s *Store) entryOf(o *object) entry.Entry {
	if s.opts.Traits.Hierarchical {
		return o.asFile()
	}
	modified := entry.TimeOf(o.modified)
	return entry.Entry{Path: entry.Path(o.key), Size: int64(len(o.body)), ETag: o.etag, ModTime: modified, ChangeTime: modified}
}

func (s *Store) itemOf(o *object) entry.Item {
	item := entry.Item{Entry: s.entryOf(o)}
	if s.opts.Filter.Judge(&item.Entry) != "" {
		item.Verdict = entry.Excluded
	}
	return item
}

// Scan heeds the scope only if the store is hierarchical. A flat one lists everything, as a bucket does.
func (s *Store) Scan(ctx context.Context, scope entry.Scope, visitor entry.Visitor) error {
	return s.hooked(ctx, Scan, entry.Key(scope.Dir), func() error {
		if s.opts.Traits.Hierarchical {
			return s.scanTree(scope, visitor)
		}
		for page := range slices.Chunk(s.snapshot(), pageSize) {
			batch := entry.Batch{Extent: entry.Piece}
			for _, object := range page {
				batch.Items = append(batch.Items, s.itemOf(object))
			}
			if err := visitor.Visit(batch); err != nil {
				return err
			}
		}
		return visitor.Complete(entry.Root, true)
	})
}

// tree has the items of each folder, its own among them.
type tree map[entry.Path][]entry.Item

func (s *Store) scanTree(scope entry.Scope, visitor entry.Visitor) error {
	if s.opts.Filter.Check(scope.Dir) != "" {
		return nil
	}
	folders := tree{entry.Root: nil}
	for _, object := range s.snapshot() {
		item := s.itemOf(object)
		dir, _ := item.Path.Split()
		folders[dir] = append(folders[dir], item)
		if item.Path == dir && dir != entry.Root {
			if item.Verdict == entry.Eligible {
				item.Verdict = entry.Subdir
			}
			folders[dir.Parent()] = append(folders[dir.Parent()], item)
		}
	}
	if _, found := folders[scope.Dir]; !found {
		return reportFolder(visitor, scope.Dir, entry.Absent, entry.ErrAbsent)
	}
	if scope.Names != nil {
		return visitor.Visit(folders.named(scope))
	}
	return folders.walk(scope.Dir, visitor)
}

func (t tree) named(scope entry.Scope) entry.Batch {
	batch := entry.Batch{Dir: scope.Dir, Extent: entry.Named}
	for _, name := range scope.Names {
		item := entry.Item{Entry: entry.Entry{Path: scope.Dir + entry.Path(name)}, Verdict: entry.Absent}
		if i := slices.IndexFunc(t[scope.Dir], func(held entry.Item) bool { return held.Path.Bare() == item.Path }); i >= 0 {
			item = t[scope.Dir][i]
		}
		batch.Items = append(batch.Items, item)
	}
	return batch
}

func (t tree) walk(dir entry.Path, visitor entry.Visitor) error {
	var volume entry.Volume
	if dir == entry.Root {
		volume.FileSystem = "memory"
	}
	if err := visitor.Enter(dir, volume); err != nil {
		return reportFolder(visitor, dir, entry.Unreadable, err)
	}
	if err := visitor.Visit(entry.Batch{Dir: dir, Extent: entry.Whole, Items: slices.Clone(t[dir])}); err != nil {
		return err
	}
	for _, item := range t[dir] {
		if item.Verdict != entry.Subdir {
			continue
		}
		if err := t.walk(item.Path, visitor); err != nil {
			return err
		}
	}
	return nil
}

func reportFolder(visitor entry.Visitor, dir entry.Path, verdict entry.Verdict, err error) error {
	item := entry.Item{Entry: entry.Entry{Path: dir}, Verdict: verdict, Err: err}
	return visitor.Visit(entry.Batch{Dir: dir, Extent: entry.Named, Items: []entry.Item{item}})
}

func (s *Store) Open(ctx context.Context, path entry.Path, _ int64) (*store.Content, error) {
	var content *store.Content
	err := s.do(ctx, Open, entry.Key(path), func() error {
		found := s.find(entry.Key(path))
		switch {
		case s.opts.Filter.Check(path) != "":
			return entry.ErrExcluded
		case found == nil && s.opts.Traits.Hierarchical && s.find(entry.Key(path)+"/") != nil:
			return entry.ErrNowDir
		case found == nil:
			return entry.ErrAbsent
		}
		content = s.contentOf(found)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return content, nil
}

func (s *Store) contentOf(o *object) *store.Content {
	content := &store.Content{Entry: s.entryOf(o)}
	head := s.headOf(o, o.key)
	if !s.opts.Traits.Hierarchical {
		content.MetaSum = head.Meta.Sum()
		content.Meta = &head.Meta
		content.Checksums = head.Checksums
		content.Origin = s.Origin(head.Ref(), head.Size)
	}
	content.Bytes = &objectBytes{store: s, ref: head.Ref(), version: content.Entry}
	return content
}

// objectBytes reads one version of an object.
type objectBytes struct {
	store   *Store
	ref     entry.Ref
	version entry.Entry
}

func (b *objectBytes) ReadAt(ctx context.Context, p []byte, offset int64) error {
	err := b.store.Read(ctx, b.ref, p, offset)
	if errors.Is(err, store.ErrPrecondition) || errors.Is(err, store.ErrNotFound) {
		return entry.ErrChanged
	}
	return err
}

// Current never changes, since every read is pinned to this version.
func (b *objectBytes) Current() (entry.Entry, error) { return b.version, nil }
func (b *objectBytes) Close() error                  { return nil }

func (s *Store) HasFolder(ctx context.Context, dir entry.Path) (has bool, err error) {
	err = s.do(ctx, HasFolder, entry.Key(dir), func() error {
		has = s.find(entry.Key(dir)) != nil || len(s.below(entry.Key(dir))) > 0
		return nil
	})
	return has && err == nil, err
}
