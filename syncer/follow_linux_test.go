package syncer

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store/dir"
)

// endlessScan is a source whose first scan never gets anywhere.
type endlessScan struct {
	dir.Source
	beforeWatches func()
}

func (s endlessScan) Scan(ctx context.Context, scope entry.Scope, visitor entry.Visitor) error {
	switch {
	case scope.Names != nil:
	case reflect.TypeOf(visitor).Name() == "watchSetter":
		s.beforeWatches()
	default:
		<-ctx.Done()
	}
	return s.Source.Scan(ctx, scope, visitor)
}

func TestChangesArriveFromDirectoriesThatAFirstScanHasNotReached(t *testing.T) {
	f := newFixture(t)
	must, tree, target := f.must, f.tree, f.target
	must(os.MkdirAll(tree.Abs("far/down"), 0o755))
	job := f.engine(endlessScan{dir.Source{Tree: tree}, func() {
		time.Sleep(20 * time.Millisecond) // a file's times lag behind the clock by a tick
		must(os.WriteFile(tree.Abs("far/down/before its watch"), nil, 0o644))
	}})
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
