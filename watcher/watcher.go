// Package watcher turns file system events into hints of where to look.
//
// A hint carries no fact: the scanner finds out what happened. So events may be
// merged, repeated or late, and when some are lost it is enough to say "look
// everywhere". Reading events touches only memory, and waits for nothing.
package watcher

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"

	"sync-agent/state/entry"
	"sync-agent/watcher/localfs"
)

const (
	// debounce lets the events of one write, and of a burst, share a look.
	debounce = 20 * time.Millisecond
	// Past maxHints, names are dropped for one look at everything.
	maxHints = 200_000
)

// Hints are the places that have had events.
type Hints struct {
	Names      map[entry.Path]map[string]struct{} // by directory
	Everywhere bool
}

type Watcher struct {
	tree      *localfs.Tree
	overflows atomic.Int64  // of the kernel's queue of events
	pending   chan struct{} // holds a token while there may be hints

	setsMu sync.Mutex
	sets   map[*localfs.RemoteMount]*watchSet // nil has the local disks

	mu        sync.Mutex
	hints     Hints
	hintCount int // of the names in hints
}

func New(tree *localfs.Tree) *Watcher {
	w := &Watcher{tree: tree, sets: map[*localfs.RemoteMount]*watchSet{}, pending: make(chan struct{}, 1)}
	w.setOf(entry.Root)
	return w
}

func (w *Watcher) Close() error {
	w.dropSets(func(*localfs.RemoteMount) bool { return true })
	return nil
}

// Watch is called before a directory is listed, so that nothing falls between the
// two. A directory that cannot be watched is noted for polling.
func (w *Watcher) Watch(dir entry.Path) {
	if swapped := askSet(w.setOf(dir), func(s *watchSet) bool { return s.add(dir) }); swapped {
		w.Hint(dir)
	}
}

// Forget drops a directory's watch if the directory has gone.
func (w *Watcher) Forget(dir entry.Path) {
	tellSet(w.setOf(dir), func(s *watchSet) { s.removeIfGone(dir) })
}

// Sweep runs a scan of the whole tree, and then drops the watches that it did not
// renew, such as those below a directory that was moved out.
func (w *Watcher) Sweep(scan func() error) error {
	for _, set := range w.allSets() {
		tellSet(set, (*watchSet).beginSweep)
	}
	if err := scan(); err != nil {
		return err
	}
	w.dropSets(func(mount *localfs.RemoteMount) bool { return !mount.IsMounted() })
	for _, set := range w.allSets() {
		tellSet(set, (*watchSet).endSweep)
	}
	return nil
}

// Unwatched lists the topmost directories that must be polled.
func (w *Watcher) Unwatched() (dirs []entry.Path) {
	for _, set := range w.allSets() {
		dirs = append(dirs, askSet(set, (*watchSet).topmostUnwatched)...)
	}
	return entry.Topmost(slices.Values(dirs))
}

// Next waits for hints.
func (w *Watcher) Next(ctx context.Context) (Hints, error) {
	select {
	case <-w.pending:
	case <-ctx.Done():
		return Hints{}, context.Cause(ctx)
	}
	time.Sleep(debounce)
	w.mu.Lock()
	defer w.mu.Unlock()
	hints := w.hints
	w.hints = Hints{}
	w.hintCount = 0
	return hints, nil
}

func (w *Watcher) read(events *fsnotify.Watcher) {
	for {
		select {
		case event, open := <-events.Events:
			if !open {
				return
			}
			w.note(event)
		case err, open := <-events.Errors:
			if !open {
				return
			}
			w.noteError(err)
		}
	}
}

// noteError takes an error to mean that events were lost.
func (w *Watcher) noteError(err error) {
	if errors.Is(err, syscall.EINVAL) {
		return // it only says that a directory was gone before its watch was removed
	}
	if errors.Is(err, fsnotify.ErrEventOverflow) {
		w.overflows.Add(1)
	}
	w.hintEverywhere()
}

func (w *Watcher) note(event fsnotify.Event) {
	path, inside := localfs.Under(w.tree.Top(), filepath.Clean(event.Name)) // a name in "/" comes as "//name"
	if !inside {
		return
	}
	// An event does not say whether it is about a file or a directory.
	if w.tree.Filter.Child(path) == "" || w.tree.Filter.Child(path+"/") == "" {
		w.Hint(path)
	}
}

// Hint asks for a look at a name, whatever it is now.
func (w *Watcher) Hint(path entry.Path) {
	if path == entry.Root {
		w.hintEverywhere()
		return
	}
	dir, name := path.Bare().Split()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.hints.Names == nil {
		w.hints.Names = map[entry.Path]map[string]struct{}{}
	}
	names := w.hints.Names[dir]
	if names == nil {
		names = map[string]struct{}{}
		w.hints.Names[dir] = names
	}
	if _, known := names[name]; !known {
		names[name] = struct{}{}
		w.hintCount++
	}
	if w.hintCount > maxHints {
		w.hints = Hints{Everywhere: true}
		w.hintCount = 0
	}
	w.signal()
}

func (w *Watcher) hintEverywhere() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.hints.Everywhere = true
	w.signal()
}

func (w *Watcher) signal() {
	select {
	case w.pending <- struct{}{}:
	default:
	}
}
