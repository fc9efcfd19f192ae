package syncer

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/guard"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/reconcile"
	"sync-agent/syncer/store/dir"
	"sync-agent/syncer/store/memory"
	"sync-agent/watcher/filter"
	"sync-agent/watcher/localfs"
)

// fixture is a job from a temporary directory to a store in memory.
type fixture struct {
	t           *testing.T
	tree        *localfs.Tree
	destination *memory.Store
	opts        Options
	observer    *recorder
}

func newFixture(t *testing.T, destination *memory.Store) *fixture {
	t.Helper()
	f := &fixture{t: t, destination: destination, observer: &recorder{}}
	paths, err := filter.New(filter.Options{Excludes: []filter.Pattern{{Text: "excluded"}}})
	f.must(err)
	f.tree = localfs.New(localfs.Options{Root: t.TempDir(), Filter: paths, Links: localfs.KeepLinks})
	db, err := state.Open(state.Options{StateDir: t.TempDir(), Identity: state.Identity{Source: f.tree.Root}})
	f.must(err)
	t.Cleanup(func() { db.Close() })
	f.opts = Options{
		Settings:    Settings{Policy: reconcile.Policy{Overwrite: reconcile.Safe}, MaxDeletes: guard.DeleteCap{Percent: 100}},
		Source:      dir.Source{Tree: f.tree},
		Tree:        f.tree,
		Filter:      paths,
		Destination: destination,
		State:       db,
		Budget:      pace.NewBudget(1 << 26),
		Observer:    f.observer,
	}
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Error(err)
	}
}

func (f *fixture) write(path entry.Path, body string) {
	f.t.Helper()
	f.must(os.MkdirAll(filepath.Dir(f.tree.Abs(path)), 0o755))
	f.must(os.WriteFile(f.tree.Abs(path), []byte(body), 0o644))
}

func (f *fixture) remove(path entry.Path) {
	f.t.Helper()
	f.must(os.RemoveAll(f.tree.Abs(path)))
}

func (f *fixture) once() Summary {
	return New(f.opts).Once(f.t.Context(), Pass{By: state.ByHand})
}

// sync makes a pass that must leave nothing to do.
func (f *fixture) sync() entry.Counts {
	f.t.Helper()
	summary := f.once()
	if summary.Err != nil || !summary.Counts.Complete() {
		f.t.Fatalf("the run ended with %+v, %v, after the failures %v", summary.Counts, summary.Err, f.observer.failures)
	}
	return summary.Counts
}

type recorder struct {
	onFile func(events.File) // may be nil

	mu       sync.Mutex
	failures []error
}

func (r *recorder) File(event events.File) {
	if r.onFile != nil {
		r.onFile(event)
	}
	if event.Err != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.failures = append(r.failures, event.Err)
	}
}

func (*recorder) Note(events.Note) {}
