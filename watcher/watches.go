package watcher

import (
	"errors"
	"io/fs"
	"maps"
	"sync"

	"github.com/fsnotify/fsnotify"

	"sync-agent/state/entry"
	"sync-agent/watcher/localfs"
)

// watchSet mirrors what fsnotify holds. The kernel watches a directory, not a
// path, while fsnotify goes on naming it by the path it was first added under.
// So a directory that turns up under a new path must lose its old watch first.
type watchSet struct {
	tree   *localfs.Tree
	mount  *localfs.RemoteMount
	events *fsnotify.Watcher // nil if the system gave none; then every directory is polled

	mu          sync.Mutex
	byPath      map[entry.Path]watch
	byFile      map[localfs.FileID]entry.Path
	unwatched   map[entry.Path]int // with the sweep in which each was last seen
	sweep       int                // counts scans of the whole tree
	lastRefusal error              // why the system last refused a watch
}

type watch struct {
	file  localfs.FileID
	abs   string // under which it was added
	sweep int
}

func newWatchSet(tree *localfs.Tree, mount *localfs.RemoteMount) *watchSet {
	return &watchSet{
		tree:      tree,
		mount:     mount,
		byPath:    map[entry.Path]watch{},
		byFile:    map[localfs.FileID]entry.Path{},
		unwatched: map[entry.Path]int{},
	}
}

// add reports whether the directory was swapped for another meanwhile. It is then left unwatched.
func (s *watchSet) add(dir entry.Path) (swapped bool) {
	file, err := s.tree.Identify(dir)
	if err != nil {
		return false // it is gone again, which its parent hears of
	}
	abs := s.tree.Abs(dir)
	s.mu.Lock()
	defer s.mu.Unlock()
	if old, known := s.byPath[dir]; known && (old.file != file || old.abs != abs) {
		s.remove(dir)
	}
	if other, known := s.byFile[file]; known && other != dir {
		if s.leadsTo(other, file) {
			s.unwatched[dir] = s.sweep // one directory under two names, by a link or a bind mount
			return false
		}
		s.remove(other)
	}
	if s.events == nil {
		s.unwatched[dir] = s.sweep
		return false
	}
	// Added even if known: fsnotify drops watches by itself, on moves and unmounts.
	if err := s.events.Add(abs); err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			s.remove(dir)
			s.unwatched[dir] = s.sweep
			s.lastRefusal = err
		}
		return false
	}
	delete(s.unwatched, dir)
	s.byPath[dir] = watch{file: file, abs: abs, sweep: s.sweep}
	s.byFile[file] = dir
	if !s.leadsTo(dir, file) {
		s.remove(dir) // there is no telling which of the two was added
		return true
	}
	return false
}

func (s *watchSet) leadsTo(dir entry.Path, file localfs.FileID) bool {
	found, err := s.tree.Identify(dir)
	return err == nil && found == file
}

func (s *watchSet) removeIfGone(dir entry.Path) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old, watched := s.byPath[dir]
	_, polled := s.unwatched[dir]
	if !watched && !polled {
		return
	}
	file, err := s.tree.Identify(dir)
	replaced := watched && file != old.file
	if err != nil || replaced {
		s.remove(dir)
		delete(s.unwatched, dir)
	}
}

// remove needs the set's lock.
func (s *watchSet) remove(dir entry.Path) {
	old, known := s.byPath[dir]
	if !known {
		return
	}
	delete(s.byPath, dir)
	delete(s.byFile, old.file)
	// fsnotify panics over a path that was swapped for another watched directory just as it
	// was added again. That does no harm: it has forgotten the path by then, and it unlocks.
	defer func() { _ = recover() }()
	_ = s.events.Remove(old.abs) // it may have gone with its directory
}

func (s *watchSet) beginSweep() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sweep++
}

// endSweep removes the directories that were not added again since beginSweep.
func (s *watchSet) endSweep() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for dir, watch := range s.byPath {
		if watch.sweep != s.sweep {
			s.remove(dir)
		}
	}
	maps.DeleteFunc(s.unwatched, func(_ entry.Path, sweep int) bool { return sweep != s.sweep })
}

func (s *watchSet) topmostUnwatched() []entry.Path {
	s.mu.Lock()
	defer s.mu.Unlock()
	return entry.Topmost(maps.Keys(s.unwatched))
}

// someDropped reports whether fsnotify has let go of watches that are still in the set.
func (s *watchSet) someDropped() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.events != nil && len(s.events.WatchList()) < len(s.byPath)
}
