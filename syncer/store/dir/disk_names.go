package dir

import (
	"context"
	"errors"
	"fmt"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/watcher/localfs"
)

// A system call cannot be cancelled, so none of these has a use for its context.

func (d *Disk) Mkdir(_ context.Context, dir entry.Path, attrs entry.Attrs) error {
	return d.writer.Mkdir(dir, attrs)
}

func (d *Disk) SetDir(_ context.Context, dir entry.Path, attrs entry.Attrs) (xattrsLost bool, err error) {
	return d.writer.SetDir(dir, attrs)
}

func (d *Disk) SetDirTime(dir entry.Path, modTime entry.Time) error {
	return d.writer.SetDirTime(dir, modTime)
}

func (d *Disk) Relock() error { return d.writer.Relock() }

func (d *Disk) Symlink(_ context.Context, link *entry.Entry, target string, replace bool) (entry.Ref, error) {
	made, err := d.writer.Symlink(link, target, replace)
	return refOf(&made), err
}

func (d *Disk) HardLink(_ context.Context, from, to entry.Path, replace bool, isExpected func(*entry.Entry) bool) error {
	err := d.writer.HardLink(from, to, replace, isExpected)
	if errors.Is(err, localfs.ErrNotLinked) {
		return fmt.Errorf("%w: %w", store.ErrNotLinked, err)
	}
	return err
}

func (d *Disk) Move(_ context.Context, from, to entry.Path, expect func(*entry.Entry) error) error {
	return d.writer.Move(from, to, expect)
}

func (d *Disk) Respell(_ context.Context, path entry.Path) (entry.Entry, error) {
	return d.writer.Respell(path)
}

func (d *Disk) Remove(_ context.Context, path entry.Path) error { return d.writer.Remove(path) }
