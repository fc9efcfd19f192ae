package store

import (
	"context"
	"sync"

	"sync-agent/state/entry"
)

// Rehearsal is what a dry run knows beyond its two ends. The zero value will do.
type Rehearsal struct {
	Forecast *Forecast
	// Server is nil unless the destination takes requests.
	Server Server
	// Empty has the destination taken for empty, and asked nothing.
	Empty bool
	// Thaws says that the source would be asked to thaw what is archived.
	Thaws bool
	// FetchedOnOpen is the size up to which a run gets a source's object with the request that opens it.
	FetchedOnOpen int64
}

// Server tells, without writing, what a write would meet.
type Server interface {
	// CheckMeta fails on the target's metadata as a write would, or names what that is known to drop. It makes no request.
	CheckMeta(Target) (dropped []string, err error)
	// CheckKey fails as a write to that key would. It may read.
	CheckKey(context.Context, entry.Key) error
	// LooksFirst reports whether a write, or a copy, would test its condition with a request of its own.
	LooksFirst(condition Condition, copies bool) bool
	// LooksAfter are the requests that would make sure of what a write of that kind has stored.
	LooksAfter(Target, Request) []Request
	// CopyMakes reports whether a copy can be trusted with the change. If not, the bytes are sent.
	CopyMakes(HeaderChange) bool
	// LooksAtOriginal is how many requests would make sure that a copy is of that very object. A nil target stands for a part.
	LooksAtOriginal(target *Target, from *Origin) int64
}

// DryRun wraps a destination so that it is read as ever and never changed. Writes and
// removals seem to succeed, and are counted. No body is opened.
func DryRun(destination Destination, rehearsal Rehearsal) Destination {
	return &dryRun{wrapped: destination, rehearsal: rehearsal}
}

// dryRun names each method, so that a new way to write cannot slip through it.
type dryRun struct {
	wrapped   Destination
	rehearsal Rehearsal
	moved     sync.Map // from a key to the *Head of what seems to have been moved there, or nil for moved away
}

// dryRunETag is that of all that a dry run seems to write. With a dash it would be taken for that of an object in parts.
const dryRunETag = "dryrun"

func neverWritten(key entry.Key) Written { return Written{Ref: entry.Ref{Key: key, ETag: dryRunETag}} }

// count is for requests that are not made.
func (d *dryRun) count(kinds ...Request) {
	if d.rehearsal.Server == nil {
		return
	}
	for _, kind := range kinds {
		d.rehearsal.Forecast.Count(kind, 1)
	}
}

func (d *dryRun) Traits() Traits            { return d.wrapped.Traits() }
func (d *dryRun) Limits() Limits            { return d.wrapped.Limits() }
func (d *dryRun) CanCopy(from *Origin) bool { return d.wrapped.CanCopy(from) }

func (d *dryRun) Key(e *entry.Entry, meta *Meta) (entry.Key, error) { return d.wrapped.Key(e, meta) }
func (d *dryRun) Origin(object entry.Ref, size int64) *Origin       { return d.wrapped.Origin(object, size) }

func (d *dryRun) Check(ctx context.Context) error {
	if d.rehearsal.Empty {
		d.count(ListRequest)
		return nil
	}
	return d.wrapped.Check(ctx)
}

func (d *dryRun) KeepsVersions(ctx context.Context) (bool, error) {
	if d.rehearsal.Empty {
		return false, nil
	}
	return d.wrapped.KeepsVersions(ctx)
}

func (d *dryRun) List(ctx context.Context, visit func([]entry.Object) error) error {
	if d.rehearsal.Empty {
		return nil
	}
	return d.wrapped.List(ctx, visit)
}

func (d *dryRun) Head(ctx context.Context, key entry.Key) (*Head, error) {
	value, moved := d.moved.Load(key)
	if !moved && !d.rehearsal.Empty {
		return d.wrapped.Head(ctx, key)
	}
	d.count(HeadRequest)
	if head, _ := value.(*Head); head != nil {
		return new(*head), nil
	}
	return nil, ErrNotFound
}

func (d *dryRun) Move(_ context.Context, object *Head, to entry.Key) error {
	moved := *object
	moved.Key = to
	d.moved.Store(to, &moved)
	d.moved.Store(object.Key, (*Head)(nil))
	d.count(CopyRequest, HeadRequest, HeadRequest, DeleteRequest) // both are looked at before the original goes
	return nil
}

// Clear cannot tell what the removals before it would have left, and takes that for nothing.
func (*dryRun) Clear(context.Context, entry.Key, func(entry.Path) bool) (free bool, err error) {
	return true, nil
}

func (d *dryRun) Read(ctx context.Context, object entry.Ref, p []byte, offset int64) error {
	return d.wrapped.Read(ctx, object, p, offset)
}

func (d *dryRun) Parts(ctx context.Context, upload *entry.Upload) ([]entry.Part, error) {
	if d.rehearsal.Empty {
		d.count(ListRequest)
		return nil, ErrNoSuchUpload
	}
	return d.wrapped.Parts(ctx, upload)
}

// FindFolding does not ask a hierarchical store, which would find out by making files.
func (d *dryRun) FindFolding(ctx context.Context, known entry.Folding, sample entry.Key) (entry.Folding, error) {
	if d.wrapped.Traits().Hierarchical {
		return known, nil
	}
	return d.wrapped.FindFolding(ctx, known, sample)
}

func (d *dryRun) Folders() Folders {
	if d.wrapped.Folders() == nil {
		return nil
	}
	return dryFolders{}
}

func (d *dryRun) BatchDeleter() BatchDeleter {
	wrapped := d.wrapped.BatchDeleter()
	if wrapped == nil || d.rehearsal.Empty {
		return nil
	}
	return dryBatchDeleter{run: d, wrapped: wrapped}
}

func (*dryRun) Flush(context.Context) error  { return nil }
func (*dryRun) Finish(context.Context) error { return nil }

func (d *dryRun) Delete(context.Context, entry.Key) error {
	d.count(DeleteRequest)
	return nil
}

func (d *dryRun) Abort(context.Context, *entry.Upload) error {
	d.count(DeleteRequest)
	return nil
}

func (d *dryRun) Put(ctx context.Context, target Target, _ Body) (Written, error) {
	return d.write(ctx, target, PutRequest)
}

func (d *dryRun) Copy(ctx context.Context, target Target, from *Origin) (Written, error) {
	if server := d.rehearsal.Server; server != nil && !server.CopyMakes(target.HeaderChange) {
		return Written{}, ErrRejected
	}
	d.countLooksAtOriginal(&target, from)
	return d.write(ctx, target, CopyRequest)
}

func (d *dryRun) countLooksAtOriginal(target *Target, from *Origin) {
	if server := d.rehearsal.Server; server != nil {
		d.rehearsal.Forecast.Count(HeadRequest, server.LooksAtOriginal(target, from))
	}
}

func (d *dryRun) Begin(ctx context.Context, target Target, _ *entry.Upload) (string, error) {
	if _, err := d.checkTarget(ctx, target); err != nil {
		return "", err
	}
	d.count(MultipartRequest)
	return dryRunETag, nil
}

func (d *dryRun) PutPart(context.Context, *entry.Upload, int, Body) (string, error) {
	d.count(PartRequest)
	return dryRunETag, nil
}

func (d *dryRun) CopyPart(_ context.Context, _ *entry.Upload, _ int, _ int64, from *Origin) (string, error) {
	d.countLooksAtOriginal(nil, from)
	d.count(CopyRequest)
	return dryRunETag, nil
}

func (d *dryRun) Complete(ctx context.Context, target Target, _ *entry.Upload, _ entry.Checksum) (Written, error) {
	written, err := d.write(ctx, target, MultipartRequest)
	written.ETag += "-1"
	return written, err
}

// write stands for the request that changes a key.
func (d *dryRun) write(ctx context.Context, target Target, kind Request) (Written, error) {
	server := d.rehearsal.Server
	if server == nil {
		return neverWritten(target.Key), nil
	}
	dropped, err := d.checkTarget(ctx, target)
	if err != nil {
		return Written{}, err
	}
	if server.LooksFirst(target.Condition, kind == CopyRequest) {
		d.count(HeadRequest)
	}
	d.count(kind)
	d.count(server.LooksAfter(target, kind)...)
	if entry.Path(target.Key).IsDir() {
		d.rehearsal.Forecast.update(func(l *Load) { l.Markers++ })
	}
	written := neverWritten(target.Key)
	written.Dropped = dropped
	return written, nil
}

func (d *dryRun) checkTarget(ctx context.Context, target Target) (dropped []string, err error) {
	server := d.rehearsal.Server
	if server == nil {
		return nil, nil
	}
	dropped, err = server.CheckMeta(target)
	if err != nil || d.rehearsal.Empty {
		return dropped, err
	}
	return dropped, server.CheckKey(ctx, target.Key)
}

type dryBatchDeleter struct {
	run     *dryRun
	wrapped BatchDeleter
}

func (d dryBatchDeleter) Takes(key entry.Key) bool { return d.wrapped.Takes(key) }

func (d dryBatchDeleter) ListAmong(ctx context.Context, keys []entry.Key) (*Listing, error) {
	return d.wrapped.ListAmong(ctx, keys)
}

func (d dryBatchDeleter) DeleteListed(_ context.Context, _ *Listing, keys []entry.Key) ([]entry.Key, error) {
	d.run.count(DeleteRequest)
	return keys, nil
}

type dryFolders struct{}

func (dryFolders) Prune(context.Context, entry.Key, func(entry.Path) bool) error { return nil }

func (dryFolders) SyncAtFlush(entry.Key) {}

func (dryFolders) SetTime(entry.Key, entry.Time) error { return nil }

func (dryFolders) HardLink(_ context.Context, target Target, _ entry.Ref) (Written, error) {
	return neverWritten(target.Key), nil
}

func (dryFolders) Respell(_ context.Context, key entry.Key) (entry.Ref, error) {
	return neverWritten(key).Ref, nil
}
