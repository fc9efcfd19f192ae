package dir

import (
	"context"
	"slices"
	"sync"

	"sync-agent/state/entry"
	"sync-agent/watcher/localfs"
)

func (d *Destination) Delete(ctx context.Context, key entry.Key) error {
	if entry.Path(key) == entry.Root {
		return nil
	}
	return d.do(ctx, 0, func() error { return d.writer.Remove(entry.Path(key)) })
}

func (d *Destination) Prune(ctx context.Context, key entry.Key, spared func(entry.Path) bool) error {
	for dir := entry.Path(key).Parent(); dir != entry.Root && !spared(dir); dir = dir.Parent() {
		if meta, err := d.opts.Folder(ctx, dir); entry.ClassOf(err) == entry.ThisEndpoint {
			return err
		} else if err != nil || meta != nil {
			return context.Cause(ctx) // in doubt it stays
		}
		if err := d.Delete(ctx, entry.Key(dir)); err != nil {
			return err
		}
	}
	return nil
}

func (d *Destination) Clear(ctx context.Context, key entry.Key, spared func(entry.Path) bool) bool {
	var mu sync.Mutex
	var dirs []entry.Path
	err := d.tree.Scan(ctx, entry.Scope{Dir: entry.Path(key) + "/"}, lister(func(found []entry.Object) error {
		mu.Lock()
		defer mu.Unlock()
		for _, object := range found {
			path := entry.Path(object.Key)
			if !path.IsDir() || spared(path) {
				return localfs.ErrBlocked
			}
			dirs = append(dirs, path)
		}
		return nil
	}))
	slices.Sort(dirs)
	for i := len(dirs) - 1; i >= 0 && err == nil; i-- {
		err = d.writer.Remove(dirs[i])
	}
	return err == nil && len(dirs) > 0
}
