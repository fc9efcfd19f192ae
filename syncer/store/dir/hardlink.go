package dir

import (
	"context"
	"errors"
	"fmt"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/watcher/localfs"
)

func (d *Destination) HardLink(ctx context.Context, target store.Target, file entry.Ref) (store.Written, error) {
	path := entry.Path(target.Key)
	isExpected := func(found *entry.Entry) bool { return d.etags.of(found) == file.ETag }
	var refusal error
	err := d.inFolder(ctx, path, target.Path, 0, func() error {
		if err := d.checkETag(ctx, target); err != nil {
			return err
		}
		err := d.writer.HardLink(entry.Path(file.Key), path, !target.IfAbsent, isExpected)
		if errors.Is(err, localfs.ErrNotLinked) {
			refusal = err
			return nil // it must not count as a failed request
		}
		return d.explainExists(ctx, target.Key, err)
	})
	switch {
	case err != nil:
		return store.Written{}, err
	case refusal != nil:
		return store.Written{}, fmt.Errorf("%w: %w", store.ErrNotLinked, refusal)
	}
	return store.Written{Ref: entry.Ref{Key: target.Key, ETag: file.ETag}}, nil
}
