package reconcile

import (
	"context"
	"errors"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"sync-agent/state/entry"
	"sync-agent/syncer/identity"
	"sync-agent/syncer/store"
)

// A directory keeps a file's ETag while the job adds and removes its names. It cannot if the job is killed
// just then, or if someone else links to the file. Its bytes must then show that it is the recorded one.

// fileVersion is one version of a file in a directory, under any of its names.
type fileVersion struct {
	inode uint64
	etag  string
}

// provenFiles remembers which record each file was found to match, so that it is read once and not once a name.
type provenFiles struct {
	once    sync.Once
	records *lru.Cache[fileVersion, entry.Record]
}

func (p *provenFiles) cache() *lru.Cache[fileVersion, entry.Record] {
	p.once.Do(func() {
		p.records, _ = lru.New[fileVersion, entry.Record](cachedGroups) // the size is valid
	})
	return p.records
}

// recognizeRelinked gives the record the ETag of the file at its key, if only that file's names can have changed.
func (r *Reconciler) recognizeRelinked(ctx context.Context, head *store.Head, record *entry.Record) error {
	if identity.IsRecorded(&head.Object, record) || !identity.DiffersOnlyInChangeTime(head.ETag, record.DestETag) {
		return nil
	}
	version := fileVersion{inode: head.Inode, etag: head.ETag}
	proven, known := r.shared.provenFiles.cache().Get(version)
	if !known || identity.CompareRecords(&proven, record) != identity.Identical {
		likeness, err := r.Comparer.CompareObject(ctx, &head.Object, record)
		if errors.Is(err, store.ErrPrecondition) || errors.Is(err, store.ErrNotFound) {
			return nil // it has changed again
		}
		if err != nil || likeness != identity.Identical {
			return err
		}
		r.shared.provenFiles.cache().Add(version, *record)
	}
	if err := r.Index.UpdateETag(record, head.ETag); err != nil {
		return err
	}
	record.DestETag = head.ETag
	return nil
}
