package verify

import (
	"context"
	"errors"
	"os"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store/dir"
	"sync-agent/watcher/filter"
	"sync-agent/watcher/localfs"
)

// renamingSource is a source whose folder "d" is renamed between being listed and being entered.
type renamingSource struct {
	dir.Source
	entry.Visitor
}

func (r renamingSource) Scan(ctx context.Context, scope entry.Scope, visitor entry.Visitor) error {
	r.Visitor = visitor
	return r.Source.Scan(ctx, scope, r)
}

func (r renamingSource) Visit(batch entry.Batch) error {
	if _, err := os.Stat(r.Abs("d")); err == nil && batch.Dir == entry.Root {
		return errors.Join(r.Visitor.Visit(batch), os.Rename(r.Abs("d"), r.Abs("renamed")))
	}
	return r.Visitor.Visit(batch)
}

func TestAFolderThatMovesDuringTheListingIsAFault(t *testing.T) {
	everything, err := filter.New(filter.Options{})
	tree := localfs.New(localfs.Options{Root: t.TempDir(), Filter: everything})
	if err := errors.Join(err, os.Mkdir(tree.Abs("d"), 0o755), os.WriteFile(tree.Abs("d/never sent"), nil, 0o644)); err != nil {
		t.Fatal(err)
	}
	counts, err := Compare(t.Context(), Options{
		Source: renamingSource{Source: dir.Source{Tree: tree}}, Filter: everything, Found: func(Finding) error { return nil },
		Destination: dir.NewDestination(dir.NewDisk(dir.DiskOptions{Root: t.TempDir(), Pace: pace.NewEndpoint(pace.Options{})}), dir.Options{}),
	})
	if err != nil || counts.Unverified != 1 || counts.Changed != 3 { // "d/" has gone, and "renamed/" and its file have come
		t.Fatalf("got %+v, %v", counts, err)
	}
}
