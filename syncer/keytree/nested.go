package keytree

import (
	"context"
	"errors"
	"sync/atomic"

	"sync-agent/state"
	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/watcher/filter"
)

var errBesideFolder = entry.Refusal("the destination cannot hold this key: a folder has the same name, and the server would refuse or hide what is in that",
	"copy it to another key in the source, or exclude it")

// Nested is a bucket as the source of a copy to a server that may not hold "a" beside "a/b". If it does not,
// the folder wins: an empty "a" is copied as its marker "a/", and any other is a failure.
type Nested struct {
	store.Source
	Head   HeadFunc
	Filter *filter.Filter
	// Span is what Source lists.
	Span entry.Span
	// NestsKeys reports whether the destination is such a server.
	NestsKeys func(context.Context) bool

	found atomic.Pointer[namesakes]
}

// namesakes are the files of one listing that have a folder's name.
type namesakes struct {
	// markers has those that stand for their folder. The value is false if that has a marker of its own too.
	markers map[entry.Path]bool
	files   map[entry.Path]bool
}

// needsWholeListing is false of a source that cannot hold such keys either.
func (n *Nested) needsWholeListing(ctx context.Context) bool {
	return !n.Traits().NestsKeys && n.NestsKeys(ctx)
}

// Scan passes nothing on before the listing has ended, since a folder may be listed long after its namesake.
func (n *Nested) Scan(ctx context.Context, scope entry.Scope, visitor entry.Visitor) error {
	if !n.needsWholeListing(ctx) {
		return n.Source.Scan(ctx, scope, visitor)
	}
	listed, err := state.NewInventory()
	if err != nil {
		return err
	}
	defer listed.Close()
	listErr := n.Source.Scan(ctx, scope, collector{listed})
	if ctx.Err() != nil || entry.ClassOf(listErr) == entry.ThisEndpoint {
		return errors.Join(listErr, context.Cause(ctx))
	}
	found, err := n.findNamesakes(ctx, listed)
	if err != nil {
		return err
	}
	n.found.Store(found)
	err = listed.Each(func(objects []entry.Object) error {
		return visitor.Visit(entry.Batch{Extent: entry.Piece, Items: n.itemsOf(objects, found)})
	})
	if err := errors.Join(listErr, err); err != nil {
		return err
	}
	return visitor.Complete(entry.Root, true)
}

func (n *Nested) findNamesakes(ctx context.Context, listed *state.Inventory) (*namesakes, error) {
	if err := n.addMarkersBeforeSpan(ctx, listed); err != nil {
		return nil, err
	}
	var finder namesakeFinder
	err := eachObject(listed, func(object *entry.Object) error {
		if n.Filter.Check(entry.Path(object.Key)) == "" {
			finder.see(object)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	var suspects []suspect
	for _, file := range finder.found {
		besideFolder, err := listsUnder(listed, entry.Path(file.Key)+"/")
		if err != nil {
			return nil, err
		}
		if besideFolder {
			suspects = append(suspects, suspect{Object: file})
		}
	}
	for _, file := range finder.starts {
		besideFolder, err := n.hasFolderAfterSpan(ctx, file.Key)
		if err != nil {
			return nil, err
		}
		if besideFolder {
			suspects = append(suspects, suspect{Object: file})
		}
	}
	if err := lookAt(ctx, n.Head, suspects); err != nil {
		return nil, err
	}
	found := &namesakes{markers: map[entry.Path]bool{}, files: map[entry.Path]bool{}}
	for i := range suspects {
		if err := found.add(&suspects[i], listed); err != nil {
			return nil, err
		}
	}
	return found, nil
}

func (n *namesakes) add(one *suspect, listed *state.Inventory) error {
	key := entry.Path(one.Key)
	if one.meta == nil {
		return nil
	}
	if folder, isMarker := MarkedFolder(&one.Object, one.meta, true); !isMarker || folder != key+"/" {
		n.files[key] = true
		return nil
	}
	withSlash, err := listed.Get(one.Key + "/")
	n.markers[key] = withSlash == nil
	return err
}

func (n *Nested) itemsOf(objects []entry.Object, found *namesakes) []entry.Item {
	items := make([]entry.Item, 0, len(objects))
	for i := range objects {
		item := entry.Item{Entry: objects[i].AsEntry()}
		isOnlyMarker, isMarker := found.markers[item.Path]
		switch {
		case isOnlyMarker:
			item.Path += "/"
		case isMarker:
			continue
		}
		if !n.Span.Holds(entry.Key(item.Path)) {
			continue
		}
		if n.Filter.Judge(&item.Entry) != "" {
			item.Verdict = entry.Excluded
		} else if found.files[item.Path] {
			item.Verdict = entry.Unreadable
			item.Err = errBesideFolder
		}
		items = append(items, item)
	}
	return items
}

func (n *Nested) Open(ctx context.Context, path entry.Path, size int64) (*store.Content, error) {
	found := n.found.Load()
	if found == nil {
		return n.Source.Open(ctx, path, size)
	}
	switch _, isMarker := found.markers[path]; {
	case isMarker:
		return nil, entry.ErrAbsent
	case found.files[path]:
		return nil, errBesideFolder
	case !path.IsDir() || !found.markers[path.Bare()]:
		return n.Source.Open(ctx, path, size)
	}
	content, err := n.Source.Open(ctx, path.Bare(), size)
	if err != nil {
		return nil, err
	}
	content.Path = path
	return content, nil
}

// collector takes down a bucket's listing.
type collector struct{ into *state.Inventory }

func (collector) Enter(entry.Path, entry.Volume) error { return nil }
func (collector) Complete(entry.Path, bool) error      { return nil }

func (c collector) Visit(batch entry.Batch) error {
	objects := make([]entry.Object, len(batch.Items))
	for i := range batch.Items {
		objects[i] = batch.Items[i].AsObject()
	}
	return c.into.AddAll(objects)
}
