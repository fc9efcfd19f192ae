package dir

import (
	"context"
	"fmt"
	"io/fs"
	"sync"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// A directory is looked up in the source before it is made. So a private one is private
// before anything is in it, whatever the order of the work and wherever a run is killed.

const (
	maxCachedFolders = 10_000
	// folderTries allows for deletions beside a write, which take a folder away while it is empty.
	folderTries = 5
)

// folderCache holds what the source has said of its directories, by their paths there.
type folderCache struct {
	mu    sync.Mutex
	metas map[entry.Path]store.Meta
}

func (c *folderCache) get(dir entry.Path) (store.Meta, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	meta, found := c.metas[dir]
	return meta, found
}

func (c *folderCache) put(dir entry.Path, meta store.Meta) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.metas == nil || len(c.metas) == maxCachedFolders {
		c.metas = map[entry.Path]store.Meta{}
	}
	c.metas[dir] = meta
}

func (c *folderCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.metas = nil
}

// attrsOf is what a restored thing gets. Where the source's own are not known in
// full, it is for its owner alone.
func (d *Destination) attrsOf(meta store.Meta, isDir bool) entry.Attrs {
	attrs := meta.KeptBy(d.Traits()).Attrs()
	switch {
	case attrs.Mode == 0 && isDir:
		attrs.Mode = 0o755
	case attrs.Mode == 0:
		attrs.Mode = 0o600
	case meta.XattrsLost():
		attrs.Mode &^= 0o077
	}
	return attrs
}

// folderMeta reads a directory's marker, or infers from its parent what it would have said.
func (d *Destination) folderMeta(ctx context.Context, source entry.Path) (store.Meta, error) {
	meta, cached := d.folders.get(source)
	if cached {
		return meta, nil
	}
	marker, err := d.opts.Folder(ctx, source)
	switch {
	case err != nil:
		return store.Meta{}, err
	case marker != nil:
		meta = *marker
	case source != entry.Root:
		parent, err := d.folderMeta(ctx, source.Parent())
		if err != nil {
			return store.Meta{}, err
		}
		meta = parent.Implied()
	}
	d.folders.put(source, meta)
	return meta, nil
}

// inFolder runs a write, and again after making the path's directory if that was missing.
// Source is the same path as the source spells it.
func (d *Destination) inFolder(ctx context.Context, path, source entry.Path, size int64, write func() error) error {
	for tries := 1; ; tries++ {
		mayMakeFolder := path != entry.Root && tries < folderTries
		needsFolder := false
		err := d.do(ctx, size, func() error {
			err := write()
			needsFolder = mayMakeFolder && isAny(err, entry.ErrAbsent, fs.ErrNotExist)
			if needsFolder {
				return nil // it must not count as a failed request
			}
			return err
		})
		if !needsFolder {
			return err
		}
		if err := d.makeFolder(ctx, path.Parent(), source.Parent()); err != nil {
			return err
		}
	}
}

func (d *Destination) makeFolder(ctx context.Context, dir, source entry.Path) error {
	_, err, _ := d.makingFolders.Do(string(dir), func() (any, error) {
		meta, err := d.folderMeta(ctx, source)
		if err != nil {
			return nil, err
		}
		mkdir := func() error { return d.fs.Mkdir(ctx, dir, d.attrsOf(meta, true)) }
		return nil, d.inFolder(ctx, dir, source, 0, func() error { return d.folderDrafts.use(dir, mkdir) })
	})
	return err
}

func (d *Destination) putFolder(ctx context.Context, target store.Target) (store.Written, error) {
	path := entry.Path(target.Key)
	source := target.Path
	if !source.IsDir() {
		source += "/" // its mode alone says that it is one
	}
	if err := d.makeFolder(ctx, path, source); err != nil {
		return store.Written{}, err
	}
	written := store.Written{Ref: entry.Ref{Key: target.Key, ETag: FolderETag}}
	if target.Meta.Attrs().Mode == 0 {
		return written, nil
	}
	// The folders below come first. After a kill, this one's old attributes then show that work is left.
	if err := d.updateImpliedFolders(ctx, path, source, target.Meta); err != nil {
		return store.Written{}, err
	}
	err := d.do(ctx, 0, func() (err error) {
		written.XattrsLost, err = d.fs.SetDir(ctx, path, d.attrsOf(target.Meta, true))
		return err
	})
	return written, err
}

// SetTime completes writes already made, so it does not wait out a pause.
func (d *Destination) SetTime(folder entry.Key, modTime entry.Time) error {
	if err := d.fs.SetDirTime(entry.Path(folder), modTime); err != nil {
		return final(fmt.Errorf("the time of %s: %w", entry.Path(folder), err))
	}
	return nil
}
