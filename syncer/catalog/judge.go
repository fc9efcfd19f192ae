package catalog

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/hashing"
	"sync-agent/syncer/store"
)

// wants reports whether an entry belongs to the chosen tree.
func (t *tree) wants(ctx context.Context, e *Entry) (bool, error) {
	if e.Fate == entry.Live {
		return true, nil
	}
	revived := t.revived != nil && t.revived.has(e)
	chosen := e.InTheTree() || t.source.Choice.Deleted || revived || t.catalog.hasFaultOver(e.Key)
	if !chosen {
		return false, nil
	}
	blocked, err := t.isBlocked(ctx, e.Key, e.Gone)
	return !blocked, err
}

// isBlocked reports whether something else has the key's name, or that of a folder above it, and has had it
// until later. Gone is zero for an object that no catalog knows, which only a live path blocks.
func (t *tree) isBlocked(ctx context.Context, key entry.Key, gone time.Time) (bool, error) {
	for _, other := range namesakes(key) {
		e, err := t.find(ctx, other, "")
		if err != nil {
			return false, err
		}
		if blocks, err := t.blocks(e, other, gone); blocks || err != nil {
			return blocks, err
		}
	}
	return false, nil
}

func (t *tree) blocks(e *Entry, key entry.Key, gone time.Time) (bool, error) {
	switch {
	case e == nil && (gone.IsZero() || entry.Path(key).IsDir()):
		return false, nil
	case e != nil && !e.Outlasts(gone):
		return false, nil
	case e != nil && e.Kind == entry.File && strings.HasSuffix(string(key), entry.LinkSuffix):
		return false, nil // a file that is only named like a link
	case entry.Path(key).IsDir(), e != nil && t.inPast():
		return true, nil
	}
	object, err := t.listed.Get(key)
	return object != nil, err
}

// IsVersioned reports whether the bucket kept versions when any of the heads was stored.
func (c *Catalog) IsVersioned() bool {
	return slices.ContainsFunc(c.logs, func(l *Log) bool { return l.Versioned })
}

func (t *tree) mayListDeletedMarkers() bool {
	return t.latestCatalog().IsVersioned() && t.source.Traits().ListsDeletedMarkers
}

// namesakes are the keys that a directory cannot hold beside this one.
func namesakes(key entry.Key) (keys []entry.Key) {
	if key == "" {
		return nil
	}
	name := entry.Path(strings.TrimSuffix(string(entry.Path(key).Bare()), entry.LinkSuffix))
	for _, other := range append(keysOfName(name), entry.Key(name+"/")) {
		if other != key {
			keys = append(keys, other)
		}
	}
	for dir := name.Parent(); dir != entry.Root; dir = dir.Parent() {
		keys = append(keys, keysOfName(dir.Bare())...)
	}
	return keys
}

// likeness is whether an object is the very one that left.
type likeness uint8

const (
	another likeness = iota
	theSame
	inDoubt
)

// plainlyLeft needs no more than a listing: the object has not been written since its path went.
func plainlyLeft(e *Entry, size int64, etag string, modified time.Time) bool {
	return e.Describes(size, etag) && modified.Before(e.Gone.Truncate(time.Second))
}

// likeDeparted tells the object that left from a later upload, also after a copy has given it another ETag and time.
func likeDeparted(ctx context.Context, e *Entry, content *store.Content) (likeness, error) {
	if plainlyLeft(e, content.Size, content.ETag, content.ChangeTime.Std()) {
		return theSame, nil
	}
	if content.Meta.Returned().After(e.Gone) {
		return another, nil
	}
	like, err := likeInBytes(ctx, e, content)
	if like != theSame {
		return like, err
	}
	stated, _ := content.Meta.ModTime()
	// Another tool, such as rclone, may have put the file back with its time.
	putBack := content.Meta.User[store.MetaWriter] == "" && content.ChangeTime.Std().After(e.Gone)
	if e.Log.Copied || stated == e.ModTime && !putBack {
		return theSame, nil
	}
	return inDoubt, nil // someone may have put the same bytes back
}

// likeInBytes reads the object if no checksum tells.
func likeInBytes(ctx context.Context, e *Entry, content *store.Content) (likeness, error) {
	switch {
	case e.Size != content.Size:
		return another, nil
	case e.Describes(content.Size, content.ETag):
		return theSame, nil
	}
	// An MD5 may come from the metadata, which outlives bytes.
	if sum := hashing.SumBy(e.Checksum.Algorithm, content.Checksums); sum != nil && e.Checksum.Algorithm != entry.MD5 {
		return likenessOf(bytes.Equal(sum, e.Checksum.Sum)), nil
	}
	if !e.HasDigests() || content.Thaw != nil {
		return inDoubt, nil
	}
	same, err := hashing.HasDigests(ctx, content, e.PartSize, e.Parts)
	return likenessOf(same), err
}

func likenessOf(same bool) likeness {
	if same {
		return theSame
	}
	return another
}
