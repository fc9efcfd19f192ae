package dir

import (
	"context"
	"errors"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/watcher/localfs"
)

// refOf is for a file that has just been made, and so has no alias.
func refOf(e *entry.Entry) entry.Ref { return entry.Ref{Key: entry.Key(e.Path), ETag: statETag(e)} }

func (d *Disk) ETag(e *entry.Entry) string { return d.etags.of(e) }

func (d *Disk) List(ctx context.Context, visitor entry.Visitor) error {
	if err := d.volumes.Review(); err != nil {
		return err
	}
	return d.tree.Scan(ctx, entry.Scope{Dir: entry.Root}, visitor)
}

func (d *Disk) Scan(ctx context.Context, dir entry.Path, visitor entry.Visitor) error {
	withoutSpan := d.tree.Options
	withoutSpan.Span = entry.Span{}
	return localfs.New(withoutSpan).Scan(ctx, entry.Scope{Dir: dir}, visitor)
}

func (d *Disk) open(ctx context.Context, key entry.Key) (content *store.Content, etag string, err error) {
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
func (d *Disk) Head(ctx context.Context, key entry.Key) (head *store.Head, err error) {
	look := func() error {
		head, err = d.Look(ctx, key)
		return d.volumes.Check(d.tree.Abs(entry.Path(key)))
	}
	if look() != nil {
		if away := paced(ctx, d.pace, 0, look); away != nil {
			return nil, away
		}
	}
	return head, err
}

func (d *Disk) Look(ctx context.Context, key entry.Key) (*store.Head, error) {
	content, etag, err := d.open(ctx, key)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return HeadOf(content, etag), nil
}

func (d *Disk) Read(ctx context.Context, object entry.Ref, p []byte, offset int64) error {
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
func (d *Disk) stillHas(content *store.Content, etag string) bool {
	defer d.writer.HoldNames()()
	now, err := content.Current()
	return err == nil && (now.SameVersion(&content.Entry) || d.etags.of(&now) == etag)
}
