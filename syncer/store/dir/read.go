package dir

import (
	"context"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// FolderETag is the same for every folder: only its attributes can differ.
const FolderETag = "directory"

func objectOf(e *entry.Entry, etag string) entry.Object {
	object := entry.Object{Key: entry.Key(e.Path), Size: e.Size, ETag: etag}
	if !e.Path.IsDir() {
		object.Modified = e.ModTime.Std()
	}
	return object
}

func (d *Destination) List(ctx context.Context, visit func([]entry.Object) error) error {
	return d.fs.List(ctx, lister{fs: d.fs, visit: visit})
}

// lister turns a scan into a listing. It leaves out what cannot be read; Head says why.
type lister struct {
	fs    Viewer
	visit func([]entry.Object) error
}

func (lister) Enter(entry.Path, entry.Volume) error { return nil }
func (lister) Complete(entry.Path, bool) error      { return nil }

func (l lister) Visit(batch entry.Batch) error {
	objects := make([]entry.Object, 0, len(batch.Items))
	for i := range batch.Items {
		if item := &batch.Items[i]; item.Verdict == entry.Eligible {
			objects = append(objects, objectOf(&item.Entry, l.fs.ETag(&item.Entry)))
		}
	}
	return l.visit(objects)
}

func (d *Destination) Head(ctx context.Context, key entry.Key) (*store.Head, error) {
	return d.fs.Head(ctx, key)
}

// HeadOf describes a file or a folder that has this ETag.
func HeadOf(content *store.Content, etag string) *store.Head {
	return &store.Head{
		Object: objectOf(&content.Entry, etag),
		Meta:   store.MetaOf(content, 0),
		Inode:  content.Inode,
		Links:  content.Links,
	}
}

func (d *Destination) Read(ctx context.Context, object entry.Ref, p []byte, offset int64) error {
	return d.fs.Read(ctx, object, p, offset)
}
