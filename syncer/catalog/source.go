package catalog

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/store"
	"sync-agent/watcher/filter"
)

// Objects is a prefix of a bucket as a plain source, the agent's own objects included.
type Objects interface {
	store.Source
	// Folder returns a folder's marker, or nil.
	Folder(ctx context.Context, dir entry.Path) (*store.Meta, error)
	// OpenVersion opens exactly that object among the versions of its key, or fails with entry.ErrAbsent.
	OpenVersion(ctx context.Context, object entry.Ref, size int64) (*store.Content, error)
}

// Choice says which tree is wanted. The zero value is the latest, unless a mass change calls for a choice.
type Choice struct {
	// Deleted adds the files that had been deleted.
	Deleted bool
	// Now is the latest tree, whatever has happened to it.
	Now bool
	// At, if set, is a past moment.
	At time.Time
	// File, if set, is the one name under the prefix that is wanted.
	File entry.Path
}

// Source is a bucket's listing, corrected by its catalogs. It hides no object that they do not prove to have left.
type Source struct {
	Objects Objects
	Bucket  Bucket
	Prefix  entry.Key
	Span    entry.Span
	Filter  *filter.Filter
	Choice  Choice

	listing sync.Mutex   // held by whoever may replace tree
	mu      sync.RWMutex // held for reading while tree is in use by anyone else
	tree    *tree        // nil before the first listing
	pinned  bool         // Scan keeps to tree
	run     *Run
	told    atomic.Pointer[events.Tracker] // the run that has heard what there is to say of the catalogs
	// toldOfModes is the run that has heard of an object without a mode.
	toldOfModes atomic.Pointer[events.Tracker]
}

// Run is what a Source tells and remembers. Without one it only answers.
type Run struct {
	Tracker *events.Tracker
	State   *state.DB
}

// Attach is called before a run's first scan.
func (s *Source) Attach(run Run) { s.run = &run }

func (s *Source) Traits() store.Traits { return s.Objects.Traits() }

func (s *Source) Close() { s.replaceTree(nil) }

func (s *Source) replaceTree(next *tree) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tree != nil {
		s.tree.close()
	}
	s.tree = next
}

// Check finds an empty folder in the catalog, on servers that list no marker for it.
func (s *Source) Check(ctx context.Context) error {
	err := s.Objects.Check(ctx)
	if !errors.Is(err, store.ErrEmpty) {
		return err
	}
	found, openErr := Open(ctx, Options{Bucket: s.Bucket, Prefix: s.Prefix, At: s.Choice.At})
	if openErr != nil {
		return openErr
	}
	defer found.Close()
	if own, _ := found.Find(ctx, ""); len(own) > 0 { // a catalog that cannot be read knows no folder
		return nil
	}
	return entry.WithCure(err, "check the name; if a mirror has deleted it, agent history shows when, and restore --at brings it back")
}

// Scan judges nothing before the listing has ended, since that may show a catalog anywhere.
func (s *Source) Scan(ctx context.Context, _ entry.Scope, visitor entry.Visitor) error {
	s.listing.Lock()
	defer s.listing.Unlock()
	var listErr error
	if !s.pinned {
		t, brokeOff, err := s.newTree(ctx)
		if err != nil {
			return err
		}
		s.replaceTree(t)
		listErr = brokeOff
	}
	if err := s.tree.scan(ctx, visitor, listErr == nil); err != nil {
		return err
	}
	if listErr != nil || s.Choice.File != "" {
		return listErr
	}
	return visitor.Complete(entry.Root, true)
}

// newTree makes do with a listing that broke off.
func (s *Source) newTree(ctx context.Context) (t *tree, listErr, err error) {
	t, err = newTree(s)
	if err != nil {
		return nil, nil, err
	}
	listing := &lister{prefix: s.Prefix, into: t.listed}
	listErr = s.list(ctx, listing)
	err = listErr
	partlyListed := listing.begun.Load() && ctx.Err() == nil && entry.ClassOf(listErr) != entry.ThisEndpoint
	if listErr == nil || partlyListed {
		err = t.load(ctx, listing.bases)
	}
	if err == nil {
		err = t.surveyKeys(ctx)
	}
	if err != nil {
		t.close()
		return nil, nil, err
	}
	return t, listErr, nil
}

func (s *Source) list(ctx context.Context, into *lister) error {
	if s.Choice.File == "" {
		return s.Objects.Scan(ctx, entry.Scope{Dir: entry.Root}, into)
	}
	for _, key := range keysOfName(s.Choice.File) {
		head, err := s.Bucket.Head(ctx, s.Prefix+key)
		if errors.Is(err, store.ErrNotFound) {
			continue
		}
		if err != nil {
			return err
		}
		head.Key = key
		if err := into.into.AddAll([]entry.Object{head.Object}); err != nil {
			return err
		}
	}
	return nil
}

func keysOfName(name entry.Path) []entry.Key {
	return []entry.Key{entry.Key(name), entry.Key(name + entry.LinkSuffix)}
}

// lister takes down a listing, and where it has catalogs.
type lister struct {
	prefix entry.Key
	into   *state.Inventory
	begun  atomic.Bool

	mu    sync.Mutex
	bases []entry.Key
}

func (*lister) Enter(entry.Path, entry.Volume) error { return nil }
func (*lister) Complete(entry.Path, bool) error      { return nil }

func (l *lister) Visit(batch entry.Batch) error {
	objects := make([]entry.Object, 0, len(batch.Items))
	for i := range batch.Items {
		item := &batch.Items[i]
		key := entry.Key(item.Path)
		if key.Reserved() {
			l.noteBase(key)
			continue
		}
		objects = append(objects, item.AsObject())
	}
	l.begun.Store(true)
	return l.into.AddAll(objects)
}

func (l *lister) noteBase(key entry.Key) {
	base, found := BaseOf(key)
	l.mu.Lock()
	defer l.mu.Unlock()
	if found && !slices.Contains(l.bases, l.prefix+base) {
		l.bases = append(l.bases, l.prefix+base)
	}
}

// withTree lists the bucket first, if nothing has yet.
func withTree[T any](ctx context.Context, s *Source, use func(*tree) (T, error)) (result T, err error) {
	if err := s.listOnce(ctx); err != nil {
		return result, err
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return use(s.tree)
}

func (s *Source) listOnce(ctx context.Context) error {
	if s.hasTree() {
		return nil
	}
	s.listing.Lock()
	defer s.listing.Unlock()
	if s.hasTree() {
		return nil
	}
	t, listErr, err := s.newTree(ctx)
	if err != nil {
		return err
	}
	s.replaceTree(t)
	return listErr
}

func (s *Source) hasTree() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.tree != nil
}

func (s *Source) Open(ctx context.Context, path entry.Path, size int64) (*store.Content, error) {
	if entry.Key(path).Reserved() {
		return nil, entry.ErrExcluded
	}
	content, err := withTree(ctx, s, func(t *tree) (*store.Content, error) { return t.open(ctx, path, size) })
	if err == nil {
		s.tellIfWithoutMode(content)
	}
	return content, err
}

// Folder describes a folder that is to be made, or returns nil if nothing is known of it.
func (s *Source) Folder(ctx context.Context, dir entry.Path) (*store.Meta, error) {
	return withTree(ctx, s, func(t *tree) (*store.Meta, error) {
		key, _ := t.names.KeyOf(dir)
		return t.folderMeta(ctx, key)
	})
}

// KeyOf is the key of a path that a scan has shown.
func (s *Source) KeyOf(ctx context.Context, path entry.Path) (entry.Key, error) {
	return withTree(ctx, s, func(t *tree) (entry.Key, error) {
		key, _ := t.names.KeyOf(path)
		return entry.Key(key), nil
	})
}

// IsChosenFile reports whether a path is that of Choice.File.
func (s *Source) IsChosenFile(ctx context.Context, path entry.Path) (bool, error) {
	key, err := s.KeyOf(ctx, path)
	return slices.Contains(keysOfName(s.Choice.File), key), err
}

func (s *Source) HasFolder(ctx context.Context, dir entry.Path) (bool, error) {
	return withTree(ctx, s, func(t *tree) (bool, error) {
		key, _ := t.names.KeyOf(dir)
		return t.hasFolder(ctx, key)
	})
}

// NamesFile reports whether a prefix, less its slash, is meant as the name of a file or a link.
// The moment is zero for the latest tree.
func NamesFile(ctx context.Context, bucket Bucket, prefix entry.Key, at time.Time) (bool, error) {
	if prefix == "" {
		return false, nil
	}
	if !at.IsZero() {
		if live, err := liveEntry(ctx, bucket, prefix, at); live != nil || err != nil {
			return live != nil && !live.Path.IsDir(), err
		}
	}
	var isStored bool
	for _, key := range keysOfName(entry.Path(prefix).Bare()) {
		// Servers on file systems may answer for a folder, so only a listing tells.
		err := bucket.List(ctx, key, "", true, func(objects []entry.Object, _ []entry.Key) bool {
			if slices.ContainsFunc(objects, func(object entry.Object) bool { return object.Key == key }) {
				isStored = true
			}
			return false
		})
		if err != nil && !errors.Is(err, store.ErrDenied) {
			return false, err
		}
	}
	folderIsEmpty, err := listsNothing(ctx, bucket, prefix)
	switch {
	case err != nil && !errors.Is(err, store.ErrDenied):
		return false, err
	case isStored == folderIsEmpty:
		return isStored, nil
	}
	// Both have objects, or neither has, as when the file's object has been lost.
	live, err := liveEntry(ctx, bucket, prefix, at)
	return live != nil && !live.Path.IsDir(), err
}

func listsNothing(ctx context.Context, bucket Bucket, prefix entry.Key) (empty bool, err error) {
	empty = true
	err = bucket.List(ctx, prefix, "", true, func(objects []entry.Object, folders []entry.Key) bool {
		empty = len(objects)+len(folders) == 0
		return false
	})
	return empty, err
}

// liveEntry is that of the file, link or folder that has the prefix's name, or nil.
func liveEntry(ctx context.Context, bucket Bucket, prefix entry.Key, at time.Time) (*Entry, error) {
	dir, name := entry.Path(prefix).Bare().Split()
	found, err := Open(ctx, Options{Bucket: bucket, Prefix: entry.Key(dir), At: at})
	if err != nil {
		return nil, err
	}
	defer found.Close()
	for _, key := range append(keysOfName(entry.Path(name)), entry.Key(name+"/")) {
		all, _ := found.Find(ctx, key) // the restore will tell of a catalog that cannot be read
		if best := all.Best(""); best != nil && best.Fate == entry.Live {
			return best, nil
		}
	}
	return nil, nil
}
