package dir

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"sync-agent/state/entry"
)

// folderDrafts keeps the draft of a folder that is being made from being removed as an earlier run's.
type folderDrafts [256]sync.Mutex

func (f *folderDrafts) use(dir entry.Path, do func() error) error {
	lock := &f[xxh3.HashString(string(dir))%uint64(len(f))]
	lock.Lock()
	defer lock.Unlock()
	return do()
}

// removeDraft removes the path's draft, or that of the folder that was being made for it.
func (d *Destination) removeDraft(ctx context.Context, path entry.Path) (err error) {
	if path.IsDir() {
		err = d.folderDrafts.use(path, func() error { return d.fs.Discard(ctx, path) })
	} else {
		err = d.fs.Discard(ctx, path)
	}
	switch {
	case !errors.Is(err, entry.ErrAbsent):
		return err
	case path == entry.Root:
		return nil
	}
	return d.removeDraft(ctx, path.Parent())
}

// discardTimeout keeps a file system that is away from holding up a job that is being stopped.
const discardTimeout = 2 * time.Second

// discard removes a draft even if ctx has ended. If that fails, the next write of the path removes it.
func (d *Destination) discard(ctx context.Context, path entry.Path) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), discardTimeout)
	defer cancel()
	_ = d.removeDraft(ctx, path)
}
