package watcher

import (
	"context"
	"errors"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"
	"golang.org/x/sys/unix"

	"sync-agent/state/entry"
	"sync-agent/watcher/filter"
	"sync-agent/watcher/localfs"
)

func watching(t *testing.T, root string) *Watcher {
	t.Helper()
	everything, err := filter.New(filter.Options{})
	succeed(t, err)
	w := New(localfs.New(localfs.Options{Root: root, Filter: everything}))
	t.Cleanup(func() { w.Close() })
	return w
}

func succeed(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func awaitHint(t *testing.T, w *Watcher, dir entry.Path, name string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for found := false; !found; {
		hints, err := w.Next(ctx)
		succeed(t, err)
		_, found = hints.Names[dir][name]
	}
}

func TestWatchesSurviveDirectoriesThatAreSwappedAsTheyAreAdded(t *testing.T) {
	w := watching(t, t.TempDir())
	a, b := w.tree.Abs("a"), w.tree.Abs("b")
	succeed(t, os.MkdirAll(a+"/d", 0o755), os.MkdirAll(b+"/d", 0o755))
	ctx, stop := context.WithCancel(t.Context())
	var swapper sync.WaitGroup
	swapper.Go(func() {
		for ctx.Err() == nil && unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE) == nil {
			_ = unix.Nanosleep(&unix.Timespec{Nsec: 20_000}, nil) // an early end does no harm
		}
	})
	for range 3000 {
		w.Watch("a/d/")
		w.Watch("b/d/")
	}
	stop()
	swapper.Wait()
	// A swap and its undoing within one call leave a watch under the wrong name: one scan frees it, and the next sets it.
	w.Watch("a/d/")
	w.Watch("b/d/")
	for _, dir := range []entry.Path{"a/d/", "b/d/"} {
		w.Watch(dir)
		succeed(t, os.WriteFile(w.tree.Abs(dir+"f"), nil, 0o644))
		awaitHint(t, w, dir, "f")
	}
}

func TestNoWatchIsSetThroughALink(t *testing.T) {
	w, outside := watching(t, t.TempDir()), t.TempDir()
	succeed(t, os.Mkdir(outside+"/d", 0o755), os.Symlink(outside, w.tree.Abs("link")))
	w.Watch("link/")
	w.Watch("link/d/")
	if watched := w.events.WatchList(); len(watched) > 0 {
		t.Fatalf("%q is watched", watched)
	}
}

func TestAnEventAtTheTopOfTheMachineNamesARelativePath(t *testing.T) {
	w := watching(t, "/")
	w.note(fsnotify.Event{Name: "//f"}) // as fsnotify joins them
	awaitHint(t, w, entry.Root, "f")
}
