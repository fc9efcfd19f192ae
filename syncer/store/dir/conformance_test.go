package dir

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/syncer/store/storetest"
	"sync-agent/watcher/filter"
	"sync-agent/watcher/localfs"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newDestination(root string, source store.Source) *Destination {
	endpoint := pace.NewEndpoint(pace.Options{})
	return NewDestination(NewDisk(DiskOptions{Root: root, Pace: endpoint}), Options{
		Pace: endpoint,
		Folder: func(ctx context.Context, dir entry.Path) (*store.Meta, error) {
			return store.FolderMeta(ctx, source, dir)
		},
	})
}

func TestConformsAsADestination(t *testing.T) {
	t.Parallel()
	storetest.Destination(t, func(t *testing.T, source store.Source) store.Destination {
		return newDestination(filepath.Join(t.TempDir(), "not", "made", "yet"), source)
	})
}

func TestConformsAsASource(t *testing.T) {
	t.Parallel()
	storetest.Source(t, func(t *testing.T, files storetest.Files, rules *filter.Filter) (store.Source, storetest.Rewrite) {
		tree := localfs.New(localfs.Options{Root: t.TempDir(), Filter: rules, Links: localfs.KeepLinks})
		write := func(path entry.Path, text string) {
			must(t, os.MkdirAll(tree.Abs(path.Parent()), 0o755))
			must(t, os.WriteFile(tree.Abs(path), []byte(text), 0o644))
		}
		for path, text := range files {
			write(path, text)
		}
		return Source{Tree: tree}, write
	})
}
