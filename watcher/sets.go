package watcher

import (
	"maps"
	"runtime"
	"slices"

	"github.com/fsnotify/fsnotify"

	"sync-agent/state/entry"
	"sync-agent/watcher/localfs"
)

// Each remote mount has a set of watches of its own. Adding a watch calls into the
// file system, and fsnotify reads no event while it waits for that.

// RemoteOf is the remote mount that a directory is on, or nil. It touches no file system.
func (w *Watcher) RemoteOf(dir entry.Path) *localfs.RemoteMount {
	return localfs.RemoteAt(w.tree.Abs(dir))
}

func (w *Watcher) setOf(dir entry.Path) *watchSet {
	mount := w.tree.RemoteOf(dir)
	w.setsMu.Lock()
	defer w.setsMu.Unlock()
	if w.sets[mount] == nil {
		w.sets[mount] = w.newSet(mount)
	}
	return w.sets[mount]
}

func (w *Watcher) newSet(mount *localfs.RemoteMount) *watchSet {
	set := newWatchSet(w.tree, mount)
	// Elsewhere fsnotify holds open what it watches: on macOS every file, excluded or
	// not, and on Windows each directory, so that users cannot rename those above it.
	if runtime.GOOS != "linux" {
		return set
	}
	set.events, set.lastRefusal = fsnotify.NewBufferedWatcher(4096)
	if set.events != nil {
		go w.read(set.events)
	}
	return set
}

func (w *Watcher) allSets() []*watchSet {
	w.setsMu.Lock()
	defer w.setsMu.Unlock()
	return slices.Collect(maps.Values(w.sets))
}

func (w *Watcher) dropSets(picked func(*localfs.RemoteMount) bool) {
	w.setsMu.Lock()
	defer w.setsMu.Unlock()
	for mount, set := range w.sets {
		if !picked(mount) {
			continue
		}
		delete(w.sets, mount)
		switch {
		case set.events == nil:
		case mount == nil:
			set.events.Close()
		default:
			go set.events.Close() // it waits for any call that hangs
		}
	}
}

// askSet gives the zero answer for a set whose mount is hung. A scan follows when that is back.
func askSet[T any](set *watchSet, question func(*watchSet) T) T {
	answer, _ := localfs.Ask(set.mount, set.tree.Patience, func() (T, error) { return question(set), nil })
	return answer
}

func tellSet(set *watchSet, change func(*watchSet)) {
	askSet(set, func(s *watchSet) struct{} {
		change(s)
		return struct{}{}
	})
}
