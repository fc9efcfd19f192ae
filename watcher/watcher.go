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
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"

	"sync-agent/state/entry"
	"sync-agent/watcher/localfs"
)

const (
	// gather lets the events of one write, and of a burst, share a look.
	gather = 20 * time.Millisecond
	// Past maxHints, names are dropped for one look at everything.
	maxHints = 200_000
)

// Hints are the places that have had events.
type Hints struct {
	Names      map[entry.Path]map[string]struct{} // by directory
	Everywhere bool
}

type Watcher struct {
	tree    *localfs.Tree
	events  *fsnotify.Watcher // nil if the system gave none; then every directory is polled
	watches watches

	mu        sync.Mutex
	hints     Hints
	count     int
	overflows int
	pending   chan struct{}
}

func New(tree *localfs.Tree) *Watcher {
	w := &Watcher{tree: tree, pending: make(chan struct{}, 1), watches: newWatches()}
	// Elsewhere fsnotify holds open what it watches: on macOS every file, excluded or
	// not, and on Windows each directory, so that users cannot rename those above it.
	if runtime.GOOS != "linux" {
		return w
	}
	if w.events, w.watches.shortage = fsnotify.NewBufferedWatcher(4096); w.events != nil {
		go w.read()
	}
	return w
}

func (w *Watcher) Close() error {
	if w.events == nil {
		return nil
	}
	return w.events.Close()
}

// Next waits for hints.
func (w *Watcher) Next(ctx context.Context) (Hints, error) {
	select {
	case <-w.pending:
	case <-ctx.Done():
		return Hints{}, context.Cause(ctx)
	}
	time.Sleep(gather)
	w.mu.Lock()
	defer w.mu.Unlock()
	hints := w.hints
	w.hints, w.count = Hints{}, 0
	return hints, nil
}

func (w *Watcher) read() {
	for {
		select {
		case event, open := <-w.events.Events:
			if !open {
				return
			}
			w.note(event)
		case err, open := <-w.events.Errors:
			if !open {
				return
			}
			// EINVAL only says that a directory was gone before its watch was removed.
			if !errors.Is(err, syscall.EINVAL) {
				w.lost(errors.Is(err, fsnotify.ErrEventOverflow))
			}
		}
	}
}

func (w *Watcher) note(event fsnotify.Event) {
	path, inside := localfs.Under(w.tree.Root, filepath.Clean(event.Name)) // a name in "/" comes as "//name"
	if inside && (w.tree.Filter.Child(path) == "" || w.tree.Filter.Child(path+"/") == "") {
		w.Hint(path)
	}
}

// Hint asks for a look at a name, whatever it is now.
func (w *Watcher) Hint(path entry.Path) {
	if path == entry.Root {
		w.lost(false)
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
	w.count -= len(names)
	names[name] = struct{}{}
	if w.count += len(names); w.count > maxHints {
		w.hints, w.count = Hints{Everywhere: true}, 0
	}
	w.signal()
}

func (w *Watcher) lost(overflow bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.hints.Everywhere = true
	if overflow {
		w.overflows++
	}
	w.signal()
}

func (w *Watcher) signal() {
	select {
	case w.pending <- struct{}{}:
	default:
	}
}
