package dir

import (
	"context"
	"errors"
	"slices"
	"sync"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

func (d *Destination) Delete(ctx context.Context, key entry.Key) error {
	if entry.Path(key) == entry.Root {
		return nil
	}
	return d.do(ctx, 0, func() error { return d.fs.Remove(ctx, entry.Path(key)) })
}

func (d *Destination) Prune(ctx context.Context, key entry.Key, spared func(entry.Path) bool) error {
	for dir := entry.Path(key).Parent(); dir != entry.Root && !spared(dir); dir = dir.Parent() {
		marker, err := d.opts.Folder(ctx, dir)
		if entry.ClassOf(err) == entry.ThisEndpoint {
			return err
		}
		// A folder that the source cannot tell about stays too.
		if marker != nil || err != nil {
			return context.Cause(ctx)
		}
		if err := d.Delete(ctx, entry.Key(dir)); err != nil {
			return err
		}
	}
	return nil
}

func (d *Destination) Clear(ctx context.Context, key entry.Key, spared func(entry.Path) bool) (free bool, err error) {
	if _, err := d.Head(ctx, key+"/"); errors.Is(err, store.ErrNotFound) {
		return true, nil
	}
	dirs, err := d.onlyFoldersIn(ctx, entry.Path(key)+"/")
	if err != nil || slices.ContainsFunc(dirs, spared) {
		return false, context.Cause(ctx) // a folder that cannot be read may hold anything
	}
	for _, dir := range slices.Backward(dirs) {
		if err := d.Delete(ctx, entry.Key(dir)); err != nil {
			return false, err
		}
	}
	return true, nil
}

// onlyFoldersIn lists top and the folders below it, each before its own. It fails at the first file.
func (d *Destination) onlyFoldersIn(ctx context.Context, top entry.Path) ([]entry.Path, error) {
	var mu sync.Mutex
	var dirs []entry.Path
	err := d.fs.Scan(ctx, top, lister{fs: d.fs, visit: func(found []entry.Object) error {
		mu.Lock()
		defer mu.Unlock()
		for _, object := range found {
			path := entry.Path(object.Key)
			if !path.IsDir() {
				return entry.ErrBlocked
			}
			dirs = append(dirs, path)
		}
		return nil
	}})
	slices.Sort(dirs)
	return dirs, err
}
