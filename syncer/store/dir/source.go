package dir

import (
	"context"
	"os"
	"sync"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/watcher/localfs"
)

// Source reads a tree.
type Source struct{ *localfs.Tree }

func (s Source) Traits() store.Traits { return store.Traits{Hierarchical: true, CheapToReread: true} }

func (s Source) HasFolder(ctx context.Context, dir entry.Path) (bool, error) {
	meta, err := store.FolderMeta(ctx, s, dir)
	return meta != nil, err
}

func (s Source) Check(context.Context) error {
	_, err := s.Volume(entry.Root)
	return err
}

func (s Source) Open(_ context.Context, path entry.Path, size int64) (*store.Content, error) {
	open := s.Tree.Open
	if size != entry.UnknownSize && !path.IsDir() {
		open = s.OpenListed
	}
	opened, err := open(path)
	if err != nil {
		return nil, err
	}
	return &store.Content{
		Entry:   opened.Entry,
		Bytes:   localBytes{opened: opened},
		Home:    store.Home(hostname(), s.Top(), path),
		File:    opened.File,
		MayHang: opened.MayHang(),
		Done:    opened.Done,
		Device:  opened.Device,
		Frozen:  s.Frozen(),
	}, nil
}

var hostname = sync.OnceValue(func() string {
	host, _ := os.Hostname() // without one, only machines with equal paths look alike
	return host
})

// localBytes makes an open file a store.Bytes.
type localBytes struct{ opened *localfs.Opened }

func (b localBytes) ReadAt(ctx context.Context, p []byte, offset int64) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return b.opened.ReadAt(p, offset)
}

func (b localBytes) Current() (entry.Entry, error) { return b.opened.Current() }
func (b localBytes) Close() error                  { return b.opened.Close() }
