package store

import (
	"context"
	"errors"
	"sync"

	"sync-agent/state/entry"
)

// DryRun wraps a destination so that it is read as ever and never changed. Removals
// seem to succeed. Bytes are not taken, since a dry run must not even read them.
func DryRun(destination Destination) Destination {
	return dryRun{wrapped: destination, moved: &sync.Map{}}
}

// dryRun names each method, so that a new way to write cannot slip through it.
type dryRun struct {
	wrapped Destination
	moved   *sync.Map // from a key to the *Head of what seems to have been moved there, or nil for moved away
}

var errDryRun = errors.New("a dry run writes nothing")

func (d dryRun) Traits() Traits                  { return d.wrapped.Traits() }
func (d dryRun) Limits() Limits                  { return d.wrapped.Limits() }
func (d dryRun) Check(ctx context.Context) error { return d.wrapped.Check(ctx) }
func (d dryRun) CanCopy(from *Origin) bool       { return d.wrapped.CanCopy(from) }

func (d dryRun) Key(e *entry.Entry, meta *Meta) (entry.Key, error) { return d.wrapped.Key(e, meta) }
func (d dryRun) Origin(object entry.Ref, size int64) *Origin       { return d.wrapped.Origin(object, size) }

func (d dryRun) KeepsVersions(ctx context.Context) (bool, error) { return d.wrapped.KeepsVersions(ctx) }

func (d dryRun) List(ctx context.Context, visit func([]entry.Object) error) error {
	return d.wrapped.List(ctx, visit)
}

func (d dryRun) Head(ctx context.Context, key entry.Key) (*Head, error) {
	value, moved := d.moved.Load(key)
	if !moved {
		return d.wrapped.Head(ctx, key)
	}
	if head := value.(*Head); head != nil {
		return new(*head), nil
	}
	return nil, ErrNotFound
}

func (d dryRun) Move(_ context.Context, object *Head, to entry.Key) error {
	moved := *object
	moved.Key = to
	d.moved.Store(to, &moved)
	d.moved.Store(object.Key, (*Head)(nil))
	return nil
}

// Clear cannot tell what the removals before it would have left, and takes that for nothing.
func (dryRun) Clear(context.Context, entry.Key, func(entry.Path) bool) (free bool, err error) {
	return true, nil
}

func (d dryRun) Read(ctx context.Context, object entry.Ref, p []byte, offset int64) error {
	return d.wrapped.Read(ctx, object, p, offset)
}

func (d dryRun) Parts(ctx context.Context, upload *entry.Upload) ([]entry.Part, error) {
	return d.wrapped.Parts(ctx, upload)
}

// FindFolding does not ask a hierarchical store, which would find out by making files.
func (d dryRun) FindFolding(ctx context.Context, known entry.Folding, sample entry.Key) (entry.Folding, error) {
	if d.wrapped.Traits().Hierarchical {
		return known, nil
	}
	return d.wrapped.FindFolding(ctx, known, sample)
}

func (d dryRun) Folders() Folders {
	if d.wrapped.Folders() == nil {
		return nil
	}
	return dryFolders{}
}

func (dryRun) Delete(context.Context, entry.Key) error    { return nil }
func (dryRun) Abort(context.Context, *entry.Upload) error { return nil }
func (dryRun) Flush(context.Context) error                { return nil }
func (dryRun) Finish(context.Context) error               { return nil }

func (dryRun) Put(context.Context, Target, Body) (Written, error)     { return Written{}, errDryRun }
func (dryRun) Copy(context.Context, Target, *Origin) (Written, error) { return Written{}, errDryRun }

func (dryRun) Begin(context.Context, Target, *entry.Upload) (string, error) { return "", errDryRun }

func (dryRun) PutPart(context.Context, *entry.Upload, int, Body) (string, error) {
	return "", errDryRun
}

func (dryRun) CopyPart(context.Context, *entry.Upload, int, int64, *Origin) (string, error) {
	return "", errDryRun
}

func (dryRun) Complete(context.Context, Target, *entry.Upload, entry.Checksum) (Written, error) {
	return Written{}, errDryRun
}

type dryFolders struct{}

func (dryFolders) Prune(context.Context, entry.Key, func(entry.Path) bool) error { return nil }

func (dryFolders) SyncAtFlush(entry.Key) {}

func (dryFolders) SetTime(entry.Key, entry.Time) error { return nil }

func (dryFolders) HardLink(context.Context, Target, entry.Ref) (Written, error) {
	return Written{}, errDryRun
}

func (dryFolders) Respell(_ context.Context, key entry.Key) (entry.Ref, error) {
	return entry.Ref{Key: key, ETag: "dry-run"}, nil
}
