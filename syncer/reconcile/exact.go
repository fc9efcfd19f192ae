package reconcile

import (
	"context"

	"sync-agent/state/entry"
	"sync-agent/syncer/identity"
	"sync-agent/syncer/store"
)

// InPlace is what an exact restore knows of its directory.
type InPlace interface {
	// WasShown reports whether that very file was there when the user was shown the counts.
	WasShown(*entry.Object) (bool, error)
	// Backup describes the latest bytes of the file's path that the bucket keeps as a version, or is nil.
	Backup(context.Context, *store.Head) (*entry.Record, error)
	// KeptKey is where a file is set aside.
	KeptKey(entry.Key) entry.Key
}

func (r *Reconciler) findBackup(ctx context.Context, facts *Facts) error {
	head := facts.Object.Head
	facts.Object.Backup = NotAsShown
	if shown, err := r.Job.InPlace.WasShown(&head.Object); !shown {
		return err
	}
	facts.Object.Backup = NoBackup
	backup, err := r.Job.InPlace.Backup(ctx, head)
	if backup == nil {
		return err
	}
	likeness, err := r.Comparer.CompareObject(ctx, &head.Object, backup)
	if likeness == identity.Identical {
		facts.Object.Backup = BackedUp
	}
	return err
}

// RemoveExtra is an exact restore's work on a file or folder that the tree does not have.
func (r *Reconciler) RemoveExtra(ctx context.Context, extra *entry.Object) (Step, error) {
	record := &entry.Record{Entry: entry.Entry{Path: entry.Path(extra.Key), Size: extra.Size}}
	record.SetRef(extra.Ref())
	return r.remove(ctx, removal{record: record, presence: Left, by: record.Path})
}
