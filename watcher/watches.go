package watcher

import (
	"errors"
	"io/fs"
	"maps"
	"sync"

	"sync-agent/state/entry"
	"sync-agent/watcher/localfs"
)

// watches mirrors what fsnotify holds. The kernel watches a directory, not a
// path, while fsnotify goes on naming it by the path it was first added under.
// So a directory that turns up under a new path must lose its old watch first.
type watches struct {
	mu        sync.Mutex
	byPath    map[entry.Path]watch
	byFile    map[localfs.FileID]entry.Path
	unwatched map[entry.Path]int // with the sweep in which each was last seen
	sweep     int
	shortage  error // why a watch was last refused
}

type watch struct {
	file  localfs.FileID
	sweep int
}

func newWatches() watches {
	return watches{byPath: map[entry.Path]watch{}, byFile: map[localfs.FileID]entry.Path{}, unwatched: map[entry.Path]int{}}
}

// Watch is called before a directory is listed, so that nothing falls between the
// two. A directory that cannot be watched is noted for polling.
func (w *Watcher) Watch(dir entry.Path) {
	file, err := w.tree.Identify(dir)
	if err != nil {
		return // it is gone again, which its parent hears of
	}
	ws := &w.watches
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if old, known := ws.byPath[dir]; known && old.file != file {
		w.unwatch(dir)
	}
	if other, known := ws.byFile[file]; known && other != dir {
		if still, err := w.tree.Identify(other); err == nil && still == file {
			ws.unwatched[dir] = ws.sweep // one directory under two names, by a link or a bind mount
			return
		}
		w.unwatch(other)
	}
	if w.events == nil {
		ws.unwatched[dir] = ws.sweep
		return
	}
	// Added even if known: fsnotify drops watches by itself, on moves and unmounts.
	if err := w.events.Add(w.tree.Abs(dir)); err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			w.unwatch(dir)
			ws.unwatched[dir], ws.shortage = ws.sweep, err
		}
		return
	}
	delete(ws.unwatched, dir)
	ws.byPath[dir], ws.byFile[file] = watch{file: file, sweep: ws.sweep}, dir
	if after, err := w.tree.Identify(dir); err != nil || after != file {
		w.unwatch(dir) // swapped meanwhile, so we cannot tell what was added
		w.Hint(dir)
	}
}

// Forget drops the watch of a directory that has gone, if it has.
func (w *Watcher) Forget(dir entry.Path) {
	ws := &w.watches
	ws.mu.Lock()
	defer ws.mu.Unlock()
	old, watched := ws.byPath[dir]
	if _, polled := ws.unwatched[dir]; !watched && !polled {
		return
	}
	if file, err := w.tree.Identify(dir); err != nil || watched && file != old.file {
		w.unwatch(dir)
		delete(ws.unwatched, dir)
	}
}

func (w *Watcher) unwatch(dir entry.Path) {
	ws := &w.watches
	if old, known := ws.byPath[dir]; known {
		delete(ws.byPath, dir)
		delete(ws.byFile, old.file)
		// fsnotify panics over a path that was swapped for another watched directory
		// just as it was added again. By then it has forgotten the path, and it unlocks.
		defer func() { _ = recover() }()
		_ = w.events.Remove(w.tree.Abs(dir)) // it may have gone with its directory
	}
}

// Sweep runs a scan of the whole tree, and then drops the watches that it did not
// renew: those below a directory that was moved out, for one.
func (w *Watcher) Sweep(scan func() error) error {
	ws := &w.watches
	ws.mu.Lock()
	ws.sweep++
	ws.mu.Unlock()
	if err := scan(); err != nil {
		return err
	}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for dir, watch := range ws.byPath {
		if watch.sweep != ws.sweep {
			w.unwatch(dir)
		}
	}
	maps.DeleteFunc(ws.unwatched, func(_ entry.Path, sweep int) bool { return sweep != ws.sweep })
	return nil
}

// Unwatched lists the topmost directories that must be polled.
func (w *Watcher) Unwatched() []entry.Path {
	w.watches.mu.Lock()
	defer w.watches.mu.Unlock()
	return entry.Topmost(maps.Keys(w.watches.unwatched))
}
