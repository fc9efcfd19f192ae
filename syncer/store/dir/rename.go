package dir

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/watcher/localfs"
)

// privateFolder is for folders that the source knows nothing of. What is moved into
// one may have been protected only by the folder that it came from.
var privateFolder = entry.Attrs{Mode: entry.ModeDir | 0o700, UID: store.UnknownID, GID: store.UnknownID}

// Move renames a file or a link. It does not replace a folder.
func (d *Destination) Move(ctx context.Context, object *store.Head, to entry.Key) error {
	from := entry.Path(object.Key)
	target := entry.Path(to)
	if from.IsDir() || target.IsDir() {
		return entry.Refusal("a folder cannot be set aside", "move it away at the destination, or exclude the path")
	}
	if flaw := localfs.Unfit(target); flaw != "" {
		return entry.Refusal(fmt.Sprintf("it cannot be moved to %s: %s", target, flaw), "move it away at the destination")
	}
	return d.do(ctx, 0, func() error { return explainMove(d.move(ctx, object, target), target) })
}

func (d *Destination) move(ctx context.Context, object *store.Head, to entry.Path) error {
	rename := func() error {
		return d.fs.Move(ctx, entry.Path(object.Key), to, func(found *entry.Entry) error {
			if d.fs.ETag(found) != object.ETag {
				return store.ErrPrecondition
			}
			return nil
		})
	}
	if err := rename(); !errors.Is(err, entry.ErrAbsent) {
		return err
	}
	// Either the file or the new folder is missing. No folder is made for a file that is not there.
	if _, err := d.fs.Look(ctx, object.Key); err != nil {
		return err
	}
	if err := d.makePrivateFolder(ctx, to.Parent()); err != nil {
		return err
	}
	return rename()
}

func (d *Destination) makePrivateFolder(ctx context.Context, dir entry.Path) error {
	_, err, _ := d.makingFolders.Do(string(dir), func() (any, error) {
		err := d.fs.Mkdir(ctx, dir, privateFolder)
		if !errors.Is(err, entry.ErrAbsent) || dir.Parent() == entry.Root {
			return nil, err
		}
		if err := d.makePrivateFolder(ctx, dir.Parent()); err != nil {
			return nil, err
		}
		return nil, d.fs.Mkdir(ctx, dir, privateFolder)
	})
	return err
}

func explainMove(err error, to entry.Path) error {
	switch {
	case errors.Is(err, entry.ErrAbsent):
		return store.ErrNotFound
	case errors.Is(err, syscall.EXDEV):
		cause := fmt.Sprintf("it cannot be moved to %s, which is on another file system", to)
		return entry.Refusal(cause, "move it away at the destination, or exclude the path")
	case errors.Is(err, entry.ErrBlocked):
		return entry.WithCure(fmt.Errorf("it cannot be moved to %s: %w", to, err), "rename what is in the way there")
	}
	return err
}

func (d *Destination) Respell(ctx context.Context, key entry.Key) (entry.Ref, error) {
	var found entry.Entry
	err := d.do(ctx, 0, func() (err error) {
		found, err = d.fs.Respell(ctx, entry.Path(key))
		if errors.Is(err, entry.ErrAbsent) {
			return store.ErrNotFound
		}
		return err
	})
	if err != nil {
		return entry.Ref{}, err
	}
	return entry.Ref{Key: key, ETag: d.fs.ETag(&found)}, nil
}
