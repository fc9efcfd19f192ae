package s3

import (
	"context"
	"errors"
	"fmt"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

var errNotEmpty = errors.New("the folder holds an object")

// Clear deletes no object. A server on a file system may keep a folder after its last object
// has gone, and refuses a file of that name for as long as it does.
func (b *Bucket) Clear(ctx context.Context, key entry.Key, spared func(entry.Path) bool) (free bool, err error) {
	folder := key + "/"
	err = b.pages(ctx, folder, false, func(page Page, _ bool) error {
		if len(page.Objects) > 0 {
			return errNotEmpty
		}
		return nil
	})
	if errors.Is(err, errNotEmpty) {
		return false, nil
	}
	if err != nil || b.provider.isHosted() {
		return err == nil, err
	}
	// Asked to delete "a/", SeaweedFS deletes the object "a".
	if _, err := b.head(ctx, key, noExpectation); !errors.Is(err, store.ErrNotFound) {
		return err == nil, err
	}
	err = b.removeEmptyFolders(ctx, folder, spared)
	if errors.Is(err, errNotEmpty) {
		return false, nil
	}
	// SeaweedFS tidies an emptied folder away later, by its name alone: a file that had that name by then would go.
	if err == nil && b.isSeaweedFS() && b.opts.FolderCleanupDelay > 0 {
		b.notify(fmt.Sprintf("%s waits %s (folderCleanupDelay) for the server to tidy away the folder that had its name",
			entry.Printable(string(key)), b.opts.FolderCleanupDelay))
		err = pace.Sleep(ctx, b.opts.FolderCleanupDelay)
	}
	return err == nil, err
}

// removeEmptyFolders removes the deepest first, since the deletion of a folder that holds another does nothing.
func (b *Bucket) removeEmptyFolders(ctx context.Context, folder entry.Key, spared func(entry.Path) bool) error {
	if spared(entry.Path(folder)) {
		return nil
	}
	err := b.ListDir(ctx, folder, func(page Page) error {
		if len(page.Objects) > 0 {
			return errNotEmpty
		}
		for _, below := range page.Folders {
			if err := b.removeEmptyFolders(ctx, below, spared); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return b.Delete(ctx, folder)
}
