package dir

import (
	"context"
	"errors"
	"fmt"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// folderETag is the same for every folder: only its attributes can differ.
const folderETag = "directory"

// etagOf leaves out the inode: some network and FUSE file systems number their files anew at each mount.
func etagOf(e *entry.Entry) string {
	if e.Path.IsDir() {
		return folderETag
	}
	return fmt.Sprintf("stat-%x-%x.%x-%x.%x", e.Size, e.ModTime.Sec, e.ModTime.Nsec, e.ChangeTime.Sec, e.ChangeTime.Nsec)
}

func refOf(e *entry.Entry) entry.Ref { return entry.Ref{Key: entry.Key(e.Path), ETag: etagOf(e)} }

func objectOf(e *entry.Entry) entry.Object {
	object := entry.Object{Key: entry.Key(e.Path), Size: e.Size, ETag: etagOf(e)}
	if !e.Path.IsDir() {
		object.Modified = e.ModTime.Std()
	}
	return object
}

func (d *Destination) List(ctx context.Context, visit func([]entry.Object) error) error {
	if err := d.volumes.Review(); err != nil {
		return err
	}
	return d.tree.Scan(ctx, entry.Scope{Dir: entry.Root}, lister(visit))
}

// lister turns a scan into a listing. It leaves out what cannot be read; Head says why.
type lister func([]entry.Object) error

func (lister) Enter(entry.Path, entry.Volume) error { return nil }
func (lister) Complete(entry.Path, bool) error      { return nil }

func (visit lister) Visit(batch entry.Batch) error {
	objects := make([]entry.Object, 0, len(batch.Items))
	for i := range batch.Items {
		if item := &batch.Items[i]; item.Verdict == entry.Eligible {
			objects = append(objects, objectOf(&item.Entry))
		}
	}
	return visit(objects)
}

func (d *Destination) open(ctx context.Context, key entry.Key) (*store.Content, error) {
	defer d.writer.HoldNames()()
	content, err := Source{d.tree}.Open(ctx, entry.Path(key), entry.UnknownSize)
	if errors.Is(err, entry.ErrAbsent) {
		return nil, store.ErrNotFound
	}
	if errors.Is(err, entry.ErrExcluded) {
		return nil, entry.Refusal("a socket, pipe or device has its name at the destination", "remove that, or exclude the path")
	}
	return content, err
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
	content, err := d.open(ctx, key)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return &store.Head{Object: objectOf(&content.Entry), Meta: store.MetaOf(content, 0)}, nil
}

func (d *Destination) Read(ctx context.Context, object entry.Ref, p []byte, offset int64) error {
	content, err := d.open(ctx, object.Key)
	if err != nil {
		return err
	}
	defer content.Close()
	err = content.ReadAt(ctx, p, offset)
	// Checked after the read, to catch a write during it too.
	if now, statErr := content.Current(); statErr != nil || etagOf(&now) != object.ETag {
		return store.ErrPrecondition
	}
	return err
}
