package fusefs

import (
	"context"
	"errors"

	"sync-agent/state/entry"
	"sync-agent/syncer/catalog"
	"sync-agent/syncer/store"
)

// pastObjects is where the bytes of a past tree are.
type pastObjects interface {
	Objects
	// forget drops any bytes of the object that are held in memory.
	forget(object entry.Ref)
}

// openVersion names a file of one past tree.
type openVersion struct {
	tree   pastIndex
	object entry.Ref
}

func (x pastIndex) forget(object entry.Ref) { x.history.opened.Remove(openVersion{x, object}) }

// Read gives the bytes that the object had in this tree, from whichever version has them now.
func (x pastIndex) Read(ctx context.Context, object entry.Ref, p []byte, offset int64) error {
	id := openVersion{x, object}
	content, isOpen := x.history.opened.Get(id)
	if isOpen {
		if err := content.ReadAt(ctx, p, offset); !errors.Is(err, entry.ErrChanged) {
			return err
		}
	}
	e, err := x.entryOf(ctx, entry.Path(object.Key))
	switch {
	case err != nil:
		return err
	case e == nil:
		return x.history.objects.Read(ctx, object, p, offset)
	case !entry.SameETag(e.DestETag, object.ETag):
		return store.ErrPrecondition // the name has come to stand for another moment
	}
	e.Key = object.Key // its catalog may be that of a folder below the top
	hint := catalog.Hint{Superseded: isOpen || x.history.isSuperseded(ctx, e), Size: e.Size}
	for {
		content, err = catalog.OpenAsOf(ctx, x.history.versions, e, hint)
		if err != nil {
			return err
		}
		if content.Size != e.Size {
			return entry.Refusal("the catalog and the bucket disagree on its size", "choose another moment")
		}
		x.history.opened.Add(id, content) // an object's content holds nothing that must be closed
		err = content.ReadAt(ctx, p, offset)
		if hint.Superseded || !errors.Is(err, entry.ErrChanged) {
			return err
		}
		hint.Superseded = true
	}
}

// isSuperseded goes by the listings. It may be wrong, which costs time and changes no result.
func (h *History) isSuperseded(ctx context.Context, e *catalog.Entry) bool {
	_, listed, _ := h.present.objects.Find(ctx, entry.Path(e.Key)) // the read itself meets any error
	return listed == nil || !e.Describes(listed.Size, listed.DestETag)
}
