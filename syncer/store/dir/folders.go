package dir

import (
	"context"
	"errors"
	"io/fs"
	"sync"

	"golang.org/x/sync/singleflight"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// folders makes the directories that files need. Each is looked up in the source
// first, so that a private one is private before anything is in it, whatever the
// order of the work and wherever a run is killed.
type folders struct {
	making singleflight.Group
	mu     sync.Mutex
	known  map[entry.Path]store.Meta // by the source's path
}

const (
	foldersKept = 10_000
	// folderTries allows for deletions beside a write, which take a folder away while it is empty.
	folderTries = 5
)

func (f *folders) forget() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.known = nil
}

// attrsOf is what a restored thing gets. Where the source's own are not known in
// full, it is for its owner alone.
func attrsOf(meta store.Meta, isDir bool) entry.Attrs {
	attrs := meta.Attrs()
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

// describe reads a directory's marker, or infers from its parent what it would have said.
func (d *Destination) describe(ctx context.Context, source entry.Path) (store.Meta, error) {
	f := &d.folders
	f.mu.Lock()
	folder, known := f.known[source]
	f.mu.Unlock()
	if known {
		return folder, nil
	}
	meta, err := d.opts.Folder(ctx, source)
	switch {
	case err != nil:
		return folder, err
	case meta != nil:
		folder = *meta
	case source != entry.Root:
		if folder, err = d.describe(ctx, source.Parent()); err != nil {
			return folder, err
		}
		folder = folder.Implied()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.known == nil || len(f.known) == foldersKept {
		f.known = map[entry.Path]store.Meta{}
	}
	f.known[source] = folder
	return folder, nil
}

// inFolder runs a write, and again after making the target's directory if that was missing.
func (d *Destination) inFolder(ctx context.Context, path, source entry.Path, size int64, write func() error) error {
	for tries := 1; ; tries++ {
		missing := false
		err := d.do(ctx, size, func() error {
			err := write()
			gone := errors.Is(err, entry.ErrAbsent) || errors.Is(err, fs.ErrNotExist)
			if missing = gone && path != entry.Root && tries < folderTries; missing {
				return nil
			}
			return err
		})
		if !missing {
			return err
		}
		if err := d.makeFolder(ctx, path.Parent(), source.Parent()); err != nil {
			return err
		}
	}
}

func (d *Destination) makeFolder(ctx context.Context, dir, source entry.Path) error {
	_, err, _ := d.folders.making.Do(string(dir), func() (any, error) {
		meta, err := d.describe(ctx, source)
		if err != nil {
			return nil, err
		}
		return nil, d.inFolder(ctx, dir, source, 0, func() error { return d.writer.Mkdir(dir, attrsOf(meta, true)) })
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
	written := store.Written{Ref: entry.Ref{Key: target.Key, ETag: folderETag}}
	if target.Meta.Attrs().Mode == 0 {
		return written, nil
	}
	// The folders below come first. After a kill, this one's old attributes then show that work is left.
	if err := d.passDown(ctx, path, source, target.Meta); err != nil {
		return store.Written{}, err
	}
	err := d.do(ctx, 0, func() (err error) {
		written.XattrsLost, err = d.writer.SetDir(path, attrsOf(target.Meta, true))
		return err
	})
	return written, err
}
