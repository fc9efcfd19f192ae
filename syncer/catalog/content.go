package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/zeebo/xxh3"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// versionOf makes a change to what only the catalog knows of a file a new version of it.
func versionOf(listed entry.Entry, e *Entry) entry.Entry {
	const surelyInMetadata = 512
	if e.Size != listed.Size {
		return listed
	}
	listed.Links = e.Links
	listed.Inode = e.FileID()
	extra := listed.Inode
	if len(e.Xattrs) > surelyInMetadata {
		extra += xxh3.HashString(string(e.Xattrs))
	}
	listed.ChangeTime.Nsec = int32(extra % 1e9) // an object's own time is in whole seconds
	return listed
}

func (t *tree) openFile(ctx context.Context, path entry.Path, size int64) (*store.Content, error) {
	all, err := t.catalog.Find(ctx, entry.Key(path))
	if err != nil {
		return nil, err
	}
	if e := all.Best(""); e != nil && (e.Links > 0 || !e.InTheTree()) {
		size = entry.UnknownSize // its bytes may not be needed
	}
	if t.inPast() {
		return t.openPast(ctx, path, all.Best(""), size)
	}
	content, err := t.source.Objects.Open(ctx, path, size)
	if len(all) == 0 {
		return content, err
	}
	if errors.Is(err, entry.ErrAbsent) && all.Best("").Fate == entry.Live {
		return nil, errObjectGone
	}
	if err != nil {
		return nil, err
	}
	if err := t.correct(ctx, content, all.Best(content.ETag)); err != nil {
		content.Close()
		return nil, err
	}
	return content, nil
}

// correct gives the content what the entry says of it. It fails with entry.ErrAbsent for the object of a path that has left.
func (t *tree) correct(ctx context.Context, content *store.Content, e *Entry) error {
	wanted, err := t.wants(ctx, e)
	if err != nil {
		return err
	}
	var like likeness
	switch {
	case e.Fate == entry.Departed:
		like, err = likeDeparted(ctx, e, content)
	case addsTo(e, content.Meta):
		like, err = likeInBytes(ctx, e, content)
	}
	switch {
	case err != nil:
		return err
	case !wanted && like == theSame:
		return entry.ErrAbsent
	case !wanted:
		return nil
	}
	content.Digests = digestsOf(e, content)
	content.Entry = versionOf(content.Entry, e)
	// A deleted file gets its entry's attributes even in doubt, since they may be the narrower.
	applies := like == theSame || like == inDoubt && e.Fate == entry.Departed
	if !applies {
		content.Links = 0
		content.Inode = 0
	}
	if applies && (e.Fate == entry.Departed || lacksAttributes(e, content.Meta)) {
		content.Meta = overlay(content.Meta, e)
		content.MetaSum = content.Meta.Sum()
	}
	content.Bytes = correctedBytes{Bytes: content.Bytes, version: content.Entry}
	return nil
}

// digestsOf is nil unless the object is surely the entry's, since any other would then fail as damaged.
// Some servers give every object the same ETag, so it must also be older than the catalog's head.
func digestsOf(e *Entry, object *store.Content) *store.PartDigests {
	isNewer := object.ChangeTime.Sec > e.Log.Header.Written.Unix()
	stated, isDated := object.Meta.ModTime()
	if !e.HasDigests() || !e.Describes(object.Size, object.ETag) || isNewer || isDated && stated != e.ModTime {
		return nil
	}
	return &store.PartDigests{PartSize: e.PartSize, Parts: e.Parts}
}

// addsTo reports whether a live entry says more than the object's metadata, and is not behind it.
func addsTo(e *Entry, meta *store.Meta) bool {
	if !isFirstHand(e, meta) {
		return true
	}
	own := meta.Attrs()
	modified, _ := meta.ModTime()
	sameOwners := own.UID == e.UID && own.GID == e.GID && own.Owners == e.Owners
	agrees := own.Mode == e.Mode && sameOwners && (e.Path.IsDir() || modified == e.ModTime)
	return agrees && (e.Links > 0 || meta.XattrsLost())
}

func lacksAttributes(e *Entry, meta *store.Meta) bool {
	return !isFirstHand(e, meta) || meta.XattrsLost()
}

// isFirstHand reports whether the agent wrote the metadata from this very file. It may be newer than the catalog.
func isFirstHand(e *Entry, meta *store.Meta) bool {
	return e.Owner == "" && meta.User[store.MetaWriter] != "" && meta.Attrs().Mode != 0
}

func overlay(own *store.Meta, e *Entry) *store.Meta {
	meta := &store.Meta{Headers: own.Headers, User: map[string]string{}}
	maps.Copy(meta.User, own.User)
	meta.Describe(&e.Entry)
	header := &e.Log.Header
	meta.User[store.MetaHome] = store.Home(header.Host, string(header.Source), e.InTree)
	if meta.User[store.MetaWriter] == "" {
		meta.User[store.MetaWriter] = string(header.Job)
	}
	return meta
}

// correctedBytes is for a content whose every read is pinned to one version.
type correctedBytes struct {
	store.Bytes
	version entry.Entry
}

func (b correctedBytes) Current() (entry.Entry, error) { return b.version, nil }

// wantsFolder is wants, or true of a folder that has left and holds something that is restored.
func (t *tree) wantsFolder(ctx context.Context, e *Entry) (bool, error) {
	if wanted, err := t.wants(ctx, e); wanted || err != nil {
		return wanted, err
	}
	return t.needed.Has(entry.Path(e.Key))
}

// folderEntry also reports whether the folder has a marker that may be newer than the catalog.
func (t *tree) folderEntry(e *Entry) (folder entry.Entry, newerMarker bool, err error) {
	folder = entry.Entry{Path: entry.Path(e.Key), Kind: entry.Dir, ModTime: e.ModTime, Attrs: e.Attrs}
	folder.ETag = fmt.Sprintf("folder-%x", xxh3.HashString(fmt.Sprint(e.ModTime, e.Attrs)))
	marker, err := t.listed.Get(e.Key)
	if marker == nil || e.Fate != entry.Live || t.inPast() {
		return folder, false, err
	}
	if marker.Modified.Before(e.Log.Header.Written.Truncate(time.Second)) {
		return folder, false, nil
	}
	folder.ChangeTime = entry.TimeOf(marker.Modified)
	return folder, true, nil
}

// findFolder returns nil for a folder that no catalog knows, and fails with entry.ErrAbsent for one that is not wanted.
func (t *tree) findFolder(ctx context.Context, dir entry.Path) (*Entry, error) {
	e, err := t.find(ctx, entry.Key(dir), "")
	if e == nil {
		return nil, err
	}
	wanted, err := t.wantsFolder(ctx, e)
	if err == nil && !wanted {
		err = entry.ErrAbsent
	}
	return e, err
}

func (t *tree) openFolder(ctx context.Context, dir entry.Path) (*store.Content, error) {
	e, err := t.findFolder(ctx, dir)
	switch {
	case err != nil:
		return nil, err
	case e == nil:
		return t.source.Objects.Open(ctx, t.names.MarkerOf(dir), 0)
	}
	return t.contentOfFolder(ctx, e)
}

func (t *tree) contentOfFolder(ctx context.Context, e *Entry) (*store.Content, error) {
	folder, newerMarker, err := t.folderEntry(e)
	if err != nil {
		return nil, err
	}
	meta := overlay(&store.Meta{}, e)
	if newerMarker {
		marker, err := t.source.Objects.Folder(ctx, folder.Path)
		if err != nil {
			return nil, err
		}
		if marker != nil && !addsTo(e, marker) {
			meta = marker
		}
	}
	folder.MetaSum = meta.Sum()
	return &store.Content{Entry: folder, Meta: meta, Bytes: noBytes{folder}}, nil
}

type noBytes struct{ version entry.Entry }

func (noBytes) ReadAt(context.Context, []byte, int64) error { return nil }
func (b noBytes) Current() (entry.Entry, error)             { return b.version, nil }
func (noBytes) Close() error                                { return nil }

func (t *tree) folderMeta(ctx context.Context, dir entry.Path) (*store.Meta, error) {
	e, err := t.findFolder(ctx, dir)
	switch {
	case errors.Is(err, entry.ErrAbsent) && dir == entry.Root:
		// One file is wanted from a folder that has left.
	case errors.Is(err, entry.ErrAbsent):
		return nil, nil
	case err != nil:
		return nil, err
	case e == nil:
		return t.markerMeta(ctx, dir)
	}
	content, err := t.contentOfFolder(ctx, e)
	if err != nil {
		return nil, err
	}
	return content.Meta, nil
}

func (t *tree) hasFolder(ctx context.Context, dir entry.Path) (bool, error) {
	e, err := t.findFolder(ctx, dir)
	switch {
	case errors.Is(err, entry.ErrAbsent):
		return false, nil
	case e != nil || err != nil:
		return e != nil, err
	case t.names.MarkerOf(dir) != dir:
		return true, nil
	}
	return t.source.Objects.HasFolder(ctx, dir)
}
