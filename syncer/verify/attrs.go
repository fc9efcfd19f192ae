package verify

import (
	"fmt"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// compareAttrs passes a folder without a mode, because some servers keep none for folders.
func (c *comparison) compareAttrs(content *store.Content, head *store.Head) error {
	ours := store.MetaOf(content, c.opts.Destination.Limits().MetadataBytes)
	theirs := head.Meta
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
	case want.UID != store.UnknownID && (want.UID != got.UID || want.GID != got.GID):
		return difference(fmt.Sprintf("its owner is %d:%d, and %d:%d at the destination", want.UID, want.GID, got.UID, got.GID))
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
