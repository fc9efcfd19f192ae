package transfer

import (
	"context"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// DryRun stands in for a Mover. It plans as that one would, and neither reads nor writes any bytes.
type DryRun struct{ mover *Mover }

func NewDryRun(mover *Mover) DryRun { return DryRun{mover: mover} }

func (d DryRun) PartSize(content *store.Content) int64 { return d.mover.PartSize(content) }

func (d DryRun) CanCopy(content *store.Content, from *entry.Record) bool {
	return d.mover.CanCopy(content, from)
}

func (d DryRun) Checkpoint(path entry.Path) (*entry.Upload, error) { return d.mover.Checkpoint(path) }

func (d DryRun) Abandon(context.Context, *entry.Upload) error { return nil }

func (d DryRun) Upload(_ context.Context, w *Write) (Result, error) {
	w.Progress(w.Input.Content.Size, true)
	return Result{Written: neverWritten(w)}, nil
}

func (d DryRun) Copy(_ context.Context, w *Write, _ *entry.Record) (Result, error) {
	return Result{Written: neverWritten(w), Copied: true}, nil
}

func (d DryRun) HardLink(_ context.Context, w *Write, _ *entry.Record) (Result, error) {
	return Result{Written: neverWritten(w)}, nil
}

// neverWritten is the object that the dry run's throwaway state records.
func neverWritten(w *Write) store.Written {
	return store.Written{Ref: entry.Ref{Key: w.Target.Key, ETag: "dry-run"}}
}
