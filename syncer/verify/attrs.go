package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// compareStoredAttrs goes by what a restore would give the path: the object's metadata, as a catalog completes it.
func (c *comparison) compareStoredAttrs(ctx context.Context, content *store.Content, head *store.Head) (byCatalog bool, err error) {
	var restored *store.Meta
	switch {
	case c.catalog == nil:
	case content.Path.IsDir():
		restored, err = c.catalog.MetaOfFolder(ctx, head.Key)
	default:
		restored, err = c.catalog.MetaOfFile(ctx, head, content.Bytes)
	}
	if errors.Is(err, entry.ErrAbsent) {
		return true, errCalledDeleted
	}
	if err != nil {
		return false, err
	}
	restored = cmp.Or(restored, &head.Meta)
	return restored != &head.Meta, c.compareAttrs(content, restored)
}

// compareUnmarkedFolder is for a folder that needs no object, and of which only a catalog tells.
func (c *comparison) compareUnmarkedFolder(ctx context.Context, p *pair) error {
	if c.catalog == nil {
		return nil
	}
	restored, err := c.catalog.MetaOfFolder(ctx, p.key)
	if restored == nil {
		return err
	}
	content, err := c.opts.Source.Open(ctx, p.version.Path, p.version.Size)
	if err != nil {
		return err
	}
	defer content.Close()
	return c.compareAttrs(content, restored)
}

// compareAttrs passes a folder without a mode, because some servers keep none for folders.
func (c *comparison) compareAttrs(content *store.Content, theirs *store.Meta) error {
	room := c.opts.Destination.Limits().MetadataBytes
	if c.catalog != nil {
		room = 0 // it holds attributes of any size
	}
	ours := store.MetaOf(content, room).KeptBy(c.traits)
	want := ours.Attrs()
	got := theirs.Attrs()
	wantTime, dated := ours.ModTime()
	gotTime, _ := theirs.ModTime()
	switch {
	case want.Mode == 0 || got.Mode == 0 && content.Path.IsDir():
	case got.Mode == 0:
		return entry.WithCure(difference("its bytes are the same, but the object has no mode or owner to restore"),
			"add --repair to send it again with them")
	case want.Mode&entry.ModeType != got.Mode&entry.ModeType:
		return difference("it is of another type at the destination")
	case want.Mode != got.Mode:
		return difference(fmt.Sprintf("its mode is %04o, and %04o at the destination", want.Mode&entry.ModePerm, got.Mode&entry.ModePerm))
	case want.UID != store.UnknownID && want.UID != got.UID, want.GID != store.UnknownID && want.GID != got.GID:
		return difference(fmt.Sprintf("its owner is %d:%d, and %d:%d at the destination", want.UID, want.GID, got.UID, got.GID))
	case want.Owners != "" && want.Owners != got.Owners:
		return difference(fmt.Sprintf("its owner is %q, and %q at the destination", want.Owners, got.Owners))
	case dated && !content.Path.IsDir() && wantTime != gotTime:
		return difference("its modification time differs")
	case !content.Remote() && ours.XattrsLost():
		return entry.Refusal("its bytes are the same, but its extended attributes do not fit in the object's metadata",
			"keep a copy of them in some other way")
	case want.Xattrs != got.Xattrs:
		return difference("its extended attributes differ")
	}
	return nil
}
