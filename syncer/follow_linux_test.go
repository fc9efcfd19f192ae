package syncer

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/dir"
	"sync-agent/syncer/transfer"
	"sync-agent/watcher/filter"
	"sync-agent/watcher/localfs"
)

// endlessScan is a source whose first scan never gets anywhere.
type endlessScan struct {
	dir.Source
	beforeWatches func()
}

func (s endlessScan) Scan(ctx context.Context, scope entry.Scope, visitor entry.Visitor) error {
	if d, ok := visitor.(*diff); !ok {
		s.beforeWatches()
	} else if d.counted {
		<-ctx.Done()
	}
	return s.Source.Scan(ctx, scope, visitor)
}

type deaf struct{}

func (deaf) File(FileEvent) {}
func (deaf) Note(Note)      {}

func TestChangesArriveFromDirectoriesThatAFirstScanHasNotReached(t *testing.T) {
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Error(err)
		}
	}
	everything, err := filter.New(filter.Options{})
	must(err)
	tree, target := localfs.New(localfs.Options{Root: t.TempDir(), Filter: everything}), t.TempDir()
	must(os.MkdirAll(tree.Abs("far/down"), 0o755))
	db, err := state.Open(state.Options{StateDir: t.TempDir()})
	must(err)
	defer db.Close()
	link := pace.NewLink(pace.Options{})
	job := New(Options{
		Settings: Settings{Settings: transfer.Settings{Overwrite: transfer.Safe}},
		Source: endlessScan{dir.Source{Tree: tree}, func() {
			time.Sleep(20 * time.Millisecond) // a file's times lag behind the clock by a tick
			must(os.WriteFile(tree.Abs("far/down/before its watch"), nil, 0o644))
		}},
		Destination: dir.NewDestination(dir.Options{
			Root: target, Link: link, Folder: func(context.Context, entry.Path) (*store.Meta, error) { return nil, nil },
		}),
		Tree: tree, Filter: everything, State: db, Links: pace.Links{link}, Budget: pace.NewBudget(1 << 26), Observer: deaf{},
	})
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	ended := make(chan Summary)
	go func() { ended <- job.Serve(ctx) }()
	await := func(name string) {
		for _, err := os.Stat(filepath.Join(target, name)); err != nil; _, err = os.Stat(filepath.Join(target, name)) {
			if pace.Sleep(ctx, 5*time.Millisecond) != nil {
				t.Errorf("%s has not arrived", name)
				return
			}
		}
	}
	await("far/down/before its watch")
	must(os.WriteFile(tree.Abs("far/down/after"), nil, 0o644))
	await("far/down/after")
	stop()
	must((<-ended).Err)
}
