package dir

import (
	"context"
	"errors"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// refOf is for a file that has just been made, and so has no alias.
func refOf(e *entry.Entry) entry.Ref { return entry.Ref{Key: entry.Key(e.Path), ETag: statETag(e)} }

func objectOf(e *entry.Entry, etag string) entry.Object {
	object := entry.Object{Key: entry.Key(e.Path), Size: e.Size, ETag: etag}
	if !e.Path.IsDir() {
		object.Modified = e.ModTime.Std()
	}
	return object
}

func (d *Destination) List(ctx context.Context, visit func([]entry.Object) error) error {
	if err := d.volumes.Review(); err != nil {
		return err
	}
	return d.tree.Scan(ctx, entry.Scope{Dir: entry.Root}, lister{etags: &d.etags, visit: visit})
}

// lister turns a scan into a listing. It leaves out what cannot be read; Head says why.
type lister struct {
	etags *etags
	visit func([]entry.Object) error
}

func (lister) Enter(entry.Path, entry.Volume) error { return nil }
func (lister) Complete(entry.Path, bool) error      { return nil }

func (l lister) Visit(batch entry.Batch) error {
	objects := make([]entry.Object, 0, len(batch.Items))
	for i := range batch.Items {
		if item := &batch.Items[i]; item.Verdict == entry.Eligible {
			objects = append(objects, objectOf(&item.Entry, l.etags.of(&item.Entry)))
		}
	}
	return l.visit(objects)
}

func (d *Destination) open(ctx context.Context, key entry.Key) (content *store.Content, etag string, err error) {
	defer d.writer.HoldNames()()
	content, err = Source{d.tree}.Open(ctx, entry.Path(key), entry.UnknownSize)
	switch {
	case errors.Is(err, entry.ErrAbsent):
		return nil, "", store.ErrNotFound
	case errors.Is(err, entry.ErrExcluded):
		return nil, "", entry.Refusal("a socket, pipe or device has its name at the destination", "remove that, or exclude the path")
	case err != nil:
		return nil, "", err
	}
	return content, d.etags.of(&content.Entry), nil
}

// Head waits for a disk that is away, where any file would seem to be missing.
func (d *Destination) Head(ctx context.Context, key entry.Key) (head *store.Head, err error) {
	look := func() error {
		head, err = d.head(ctx, key)
		return d.volumes.Check(d.tree.Abs(entry.Path(key)))
	}
	if look() != nil {
		if away := d.do(ctx, 0, look); away != nil {
			return nil, away
		}
	}
	return head, err
}

func (d *Destination) head(ctx context.Context, key entry.Key) (*store.Head, error) {
	content, etag, err := d.open(ctx, key)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return &store.Head{
		Object: objectOf(&content.Entry, etag),
		Meta:   store.MetaOf(content, 0),
		Inode:  content.Inode,
		Links:  content.Links,
	}, nil
}

func (d *Destination) Read(ctx context.Context, object entry.Ref, p []byte, offset int64) error {
	content, etag, err := d.open(ctx, object.Key)
	if err != nil {
		return err
	}
	defer content.Close()
	err = content.ReadAt(ctx, p, offset)
	// Checked after the read, to catch a write during it too.
	if etag != object.ETag || !d.stillHas(content, etag) {
		return store.ErrPrecondition
	}
	return err
}

// stillHas reports whether an open file has the ETag with which it was opened.
func (d *Destination) stillHas(content *store.Content, etag string) bool {
	defer d.writer.HoldNames()()
	now, err := content.Current()
	return err == nil && (now.SameVersion(&content.Entry) || d.etags.of(&now) == etag)
}
