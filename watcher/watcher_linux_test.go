package watcher

import (
	"context"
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
	w := New(localfs.New(localfs.Options{Root: root, Filter: &filter.Filter{}}))
	t.Cleanup(func() { w.Close() })
	return w
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func awaitHint(t *testing.T, w *Watcher, dir entry.Path, name string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for found := false; !found; {
		hints, err := w.Next(ctx)
		must(t, err)
		_, found = hints.Names[dir][name]
	}
}

func TestWatchesSurviveDirectoriesThatAreSwappedAsTheyAreAdded(t *testing.T) {
	w := watching(t, t.TempDir())
	a, b := w.tree.Abs("a"), w.tree.Abs("b")
	must(t, os.MkdirAll(a+"/d", 0o755))
	must(t, os.MkdirAll(b+"/d", 0o755))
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
	// A swap and its undoing within one call leave a watch under the wrong name.
	// One more call for each name frees it, and the next sets it right.
	w.Watch("a/d/")
	w.Watch("b/d/")
	for _, dir := range []entry.Path{"a/d/", "b/d/"} {
		w.Watch(dir)
		must(t, os.WriteFile(w.tree.Abs(dir+"f"), nil, 0o644))
		awaitHint(t, w, dir, "f")
	}
}

func TestNoWatchIsSetThroughALink(t *testing.T) {
	w := watching(t, t.TempDir())
	outside := t.TempDir()
	must(t, os.Mkdir(outside+"/d", 0o755))
	must(t, os.Symlink(outside, w.tree.Abs("link")))
	w.Watch("link/")
	w.Watch("link/d/")
	if watched := w.sets[nil].events.WatchList(); len(watched) > 0 {
		t.Fatalf("%q is watched", watched)
	}
}

func TestAnEventAtTheTopOfTheMachineNamesARelativePath(t *testing.T) {
	w := watching(t, "/")
	w.note(fsnotify.Event{Name: "//f"}) // as fsnotify joins them
	awaitHint(t, w, entry.Root, "f")
}
