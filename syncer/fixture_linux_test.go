package syncer

import (
	"context"
	"testing"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/reconcile"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/dir"
	"sync-agent/watcher/filter"
	"sync-agent/watcher/localfs"
)

// fixture is a job from one directory to another, for tests that step into its scans.
type fixture struct {
	t      *testing.T
	tree   *localfs.Tree
	target string
	db     *state.DB
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, target: t.TempDir()}
	everything, err := filter.New(filter.Options{})
	f.must(err)
	f.tree = localfs.New(localfs.Options{Root: t.TempDir(), Filter: everything})
	f.db, err = state.Open(state.Options{StateDir: t.TempDir()})
	f.must(err)
	t.Cleanup(func() { f.db.Close() })
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Error(err)
	}
}

func (f *fixture) engine(source store.Source) *Engine {
	endpoint := pace.NewEndpoint(pace.Options{})
	return New(Options{
		Settings: Settings{Policy: reconcile.Policy{Overwrite: reconcile.Safe}},
		Source:   source,
		Destination: dir.NewDestination(dir.Options{
			Root: f.target, Pace: endpoint, Folder: func(context.Context, entry.Path) (*store.Meta, error) { return nil, nil },
		}),
		Tree: f.tree, Filter: f.tree.Filter, State: f.db, Endpoints: pace.Endpoints{endpoint}, Budget: pace.NewBudget(1 << 26), Observer: deaf{},
	})
}

type deaf struct{}

func (deaf) File(events.File) {}
func (deaf) Note(events.Note) {}
