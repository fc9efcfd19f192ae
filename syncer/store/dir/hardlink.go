package dir

import (
	"context"
	"errors"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

func (d *Destination) HardLink(ctx context.Context, target store.Target, file entry.Ref) (store.Written, error) {
	path := entry.Path(target.Key)
	isExpected := func(found *entry.Entry) bool { return d.fs.ETag(found) == file.ETag }
	var refusal error
	err := d.inFolder(ctx, path, target.Path, 0, func() error {
		if err := d.checkETag(ctx, target); err != nil {
			return err
		}
		err := d.fs.HardLink(ctx, entry.Path(file.Key), path, !target.IfAbsent, isExpected)
		if errors.Is(err, store.ErrNotLinked) {
			refusal = err
			return nil // it must not count as a failed request
		}
		return d.explainExists(ctx, target.Key, err)
	})
	switch {
	case err != nil:
		return store.Written{}, err
	case refusal != nil:
		return store.Written{}, refusal
	}
	return store.Written{Ref: entry.Ref{Key: target.Key, ETag: file.ETag}}, nil
}
