package catalog

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// The tree of a past moment is what the heads of that time say. Its bytes are in the bucket's versions.

var (
	errExpired = entry.Refusal("its version of that moment is no longer in the bucket: it has expired or been pruned",
		"agent history PATH shows its other versions; choose the moment of one")
	errMomentPruned = entry.Refusal("the job's moments up to that time have been pruned",
		"choose a later moment; agent history shows how far back the job goes")
	errNeverKept = entry.Refusal("it has been replaced or deleted since that moment, and the bucket did not keep that version",
		"restore its latest version without --at; turn on the bucket's versioning to keep earlier ones from now on")
)

// Hint is what a caller knows of the object that is at an entry's key now.
type Hint struct {
	// Superseded says that it is not the entry's, or that there is none.
	Superseded bool
	// Size is the entry's if the bytes are wanted, and else entry.UnknownSize.
	Size int64
}

// OpenAsOf opens the very bytes that an entry describes, whatever has become of its key.
// The current object is preferred, since reading that takes no right to read versions.
func OpenAsOf(ctx context.Context, objects Objects, e *Entry, hint Hint) (*store.Content, error) {
	current := func() (*store.Content, error) { return openIfSame(ctx, objects, e, hint.Size) }
	version := func() (*store.Content, error) { return openVersion(ctx, objects, e, hint.Size) }
	// A copy of the bucket may have other ETags and none of the versions, so the current object is tried in any case.
	first, second := current, version
	if hint.Superseded && !e.Log.Copied {
		first, second = version, current
	}
	content, err := first()
	if errors.Is(err, entry.ErrAbsent) {
		content, err = second()
	}
	switch {
	case !errors.Is(err, entry.ErrAbsent):
		return content, err
	case e.VersionID == "":
		return nil, errNeverKept
	}
	return nil, errExpired
}

// openVersion allows for a copy of the bucket that keeps versions of its own, under other IDs.
func openVersion(ctx context.Context, objects Objects, e *Entry, size int64) (*store.Content, error) {
	content, err := objects.OpenVersion(ctx, e.Ref(), size)
	if errors.Is(err, entry.ErrAbsent) && e.VersionID != "" && e.Log.Copied && e.Log.Versioned {
		return objects.OpenVersion(ctx, entry.Ref{Key: e.Key, ETag: e.DestETag}, size)
	}
	return content, err
}

// openIfSame fails with entry.ErrAbsent unless the key's current object has the entry's bytes.
func openIfSame(ctx context.Context, objects Objects, e *Entry, size int64) (*store.Content, error) {
	content, err := objects.Open(ctx, entry.Path(e.Key), size)
	if err != nil {
		return nil, err
	}
	like, err := likeInBytes(ctx, e, content)
	if err == nil && like == theSame {
		return content, nil
	}
	content.Close()
	if err != nil {
		return nil, err
	}
	return nil, entry.ErrAbsent
}

// FormatMoment writes the time of a head so that --at resolves it to that very head.
func FormatMoment(written time.Time) string {
	return written.Add(time.Millisecond).Truncate(time.Millisecond).Local().Format(time.RFC3339Nano)
}

func (t *tree) inPast() bool { return !t.source.Choice.At.IsZero() }

// pastVersion depends on the entry alone, so a restore that is run again finds its records true.
func pastVersion(e *Entry) entry.Entry {
	// Two moments may have the same bytes with other attributes.
	attributes := xxh3.HashString(fmt.Sprint(e.Attrs, e.ModTime, e.FileID()))
	return entry.Entry{
		Path:       entry.Path(e.Key),
		Size:       e.Size,
		ETag:       strings.ToLower(e.DestETag),
		ModTime:    e.ModTime,
		ChangeTime: entry.Time{Sec: e.Uploaded.Unix(), Nsec: int32(attributes % 1e9)},
		Inode:      e.FileID(),
		Links:      e.Links,
	}
}

// openPast takes the path's entry, which may be nil.
func (t *tree) openPast(ctx context.Context, path entry.Path, e *Entry, size int64) (*store.Content, error) {
	listed, err := t.listed.Get(entry.Key(path))
	if err != nil {
		return nil, err
	}
	var wanted bool
	switch {
	case e != nil:
		wanted, err = t.wants(ctx, e)
	case listed != nil:
		wanted, err = t.wasThere(ctx, listed)
	}
	switch {
	case err != nil:
		return nil, err
	case !wanted:
		return nil, entry.ErrAbsent
	case e == nil:
		return t.source.Objects.Open(ctx, path, size)
	}
	hint := Hint{Superseded: listed == nil || !e.Describes(listed.Size, listed.ETag), Size: size}
	content, err := OpenAsOf(ctx, t.source.Objects, e, hint)
	if err != nil {
		return nil, err
	}
	if e.HasDigests() && e.Size == content.Size {
		content.Digests = &store.PartDigests{PartSize: e.PartSize, Parts: e.Parts}
	}
	content.Meta = overlay(content.Meta, e)
	content.Entry = pastVersion(e)
	content.MetaSum = content.Meta.Sum()
	content.Bytes = correctedBytes{Bytes: content.Bytes, version: content.Entry}
	return content, nil
}

func (t *tree) wasThere(ctx context.Context, object *entry.Object) (bool, error) {
	return WasThere(ctx, t.latest, object, t.source.Choice.At)
}

// WasThere reports whether an object that a moment's catalog does not know had been stored by then.
// A server's clock is asked only about the objects that the latest catalog does not know either.
func WasThere(ctx context.Context, latest *Catalog, object *entry.Object, at time.Time) (bool, error) {
	known, err := latest.Find(ctx, object.Key)
	if _, isFault := errors.AsType[*Fault](err); err != nil && !isFault {
		return false, err
	}
	return len(known) == 0 && object.Modified.Unix() < at.Unix(), nil
}
