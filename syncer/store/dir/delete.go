package dir

import (
	"context"
	"slices"
	"sync"

	"sync-agent/state/entry"
)

func (d *Destination) Delete(ctx context.Context, key entry.Key) error {
	if entry.Path(key) == entry.Root {
		return nil
	}
	return d.do(ctx, 0, func() error { return d.writer.Remove(entry.Path(key)) })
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

func (d *Destination) Clear(ctx context.Context, key entry.Key, spared func(entry.Path) bool) bool {
	dirs, err := d.onlyFoldersIn(ctx, entry.Path(key)+"/")
	if err != nil || len(dirs) == 0 || slices.ContainsFunc(dirs, spared) {
		return false
	}
	for _, dir := range slices.Backward(dirs) {
		if err := d.writer.Remove(dir); err != nil {
			return false
		}
	}
	return true
}

// onlyFoldersIn lists top and the folders below it, each before its own. It fails at the first file.
func (d *Destination) onlyFoldersIn(ctx context.Context, top entry.Path) ([]entry.Path, error) {
	var mu sync.Mutex
	var dirs []entry.Path
	err := d.tree.Scan(ctx, entry.Scope{Dir: top}, lister{etags: &d.etags, visit: func(found []entry.Object) error {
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
