package catalog

import (
	"context"
	"errors"
	"slices"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/keytree"
	"sync-agent/syncer/store"
)

// This file is for the objects that no catalog knows. Any tool may have written them, under any keys.

func (t *tree) surveyKeys(ctx context.Context) (err error) {
	t.names, err = keytree.Survey(ctx, keytree.Bucket{Listed: t.listed, Head: t.head, Filter: t.source.Filter, InTree: t.inTree})
	return err
}

func (t *tree) head(ctx context.Context, key entry.Key) (*store.Head, error) {
	return t.source.Bucket.Head(ctx, t.source.Prefix+key)
}

func (t *tree) inTree(ctx context.Context, key entry.Key) (entry.Answer, error) {
	e, err := t.find(ctx, key, "")
	if e == nil {
		return entry.Unknown, err
	}
	wanted, err := t.wants(ctx, e)
	return entry.AnswerOf(wanted), err
}

// open takes a path of the tree.
func (t *tree) open(ctx context.Context, path entry.Path, size int64) (content *store.Content, err error) {
	key, found := t.names.KeyOf(path)
	switch {
	case t.source.Filter.Check(key) != "":
		return nil, entry.ErrExcluded
	case !found:
		return nil, entry.ErrAbsent
	case path.IsDir():
		content, err = t.openFolder(ctx, key)
	case key.IsDir():
		content, err = t.source.Objects.Open(ctx, key, size)
	default:
		content, err = t.openFile(ctx, key, size)
	}
	if err != nil {
		return nil, err
	}
	keytree.Present(content, path)
	return content, nil
}

// markerMeta is folderMeta for a folder that no catalog knows.
func (t *tree) markerMeta(ctx context.Context, dir entry.Path) (meta *store.Meta, err error) {
	if marker := t.names.MarkerOf(dir); marker != dir {
		meta, err = store.FolderMeta(ctx, t.source.Objects, marker)
	} else {
		meta, err = t.source.Objects.Folder(ctx, dir)
	}
	switch {
	case err != nil:
		return nil, err
	case meta == nil && dir == entry.Root:
		return t.unmarkedTop(ctx)
	case meta == nil:
		return nil, nil
	case meta.Attrs().Mode == 0:
		return new(store.UnknownFolder()), nil
	}
	return new(meta.OfFolder()), nil
}

// unmarkedTop closes the top of a tree whose tool has stored modes for files and none for folders:
// a folder's mode may have been all that kept its files private.
func (t *tree) unmarkedTop(ctx context.Context) (*store.Meta, error) {
	const objectsToSearch = 1000
	first, err := t.listed.From("", objectsToSearch)
	at := slices.IndexFunc(first, func(object entry.Object) bool { return object.Size > 0 })
	if at < 0 || len(t.catalog.logs) > 0 {
		return nil, err
	}
	head, err := t.head(ctx, first[at].Key)
	if entry.ClassOf(err) == entry.ThisEndpoint {
		return nil, err
	}
	if err == nil && (head.Meta.Attrs().Mode == 0 || !head.Meta.IsForeign()) {
		return nil, nil
	}
	return new(store.UnknownFolder()), context.Cause(ctx)
}

// addMarkerBytes is for the marker of a folder that a catalog knows. No catalog knows of bytes in it.
func (s *scan) addMarkerBytes(marker *entry.Object) {
	if s.tree.inPast() || s.tree.source.Filter.Check(entry.Path(marker.Key)) != "" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.items = s.tree.names.AppendMarkerBytes(s.items, entry.Item{Entry: marker.AsEntry()})
}

// addInTheWay fails an object whose name a live path has, unless it only repeats that link: s3fs stores one without the suffix.
func (s *scan) addInTheWay(object *entry.Object) error {
	link, err := s.tree.listed.Get(object.Key + entry.LinkSuffix)
	if link == nil || !entry.SameETag(link.ETag, object.ETag) {
		s.add(object.AsEntry(), errInTheWay)
	}
	return err
}

func (t *tree) tellSubstitutes(tracker *events.Tracker) {
	const mostTold = 20
	all := t.names.Substitutions()
	for _, one := range all[:min(len(all), mostTold)] {
		tracker.Note(events.Warning, "the key %s is restored as %s, since no file or folder can have its name there",
			one.Key, entry.Path(strings.TrimSuffix(string(one.Path), entry.LinkSuffix)))
	}
	if more := len(all) - mostTold; more > 0 {
		tracker.Note(events.Warning, "%d more keys are restored under other names", more)
	}
}

// tellIfWithoutMode says once in a run that some files come back closed.
func (s *Source) tellIfWithoutMode(content *store.Content) {
	isLink := strings.HasSuffix(string(content.Path), entry.LinkSuffix)
	if s.run == nil || content.Path.IsDir() || isLink || s.toldOfModes.Load() == s.run.Tracker || content.Meta.Attrs().Mode != 0 {
		return
	}
	if s.toldOfModes.Swap(s.run.Tracker) != s.run.Tracker {
		s.run.Tracker.Note(events.Info, "some objects, such as %s, state no mode or owner, so their files are for this user alone", content.Path)
	}
}

// FileBesideFolder is for a name in dir that no file has. If no folder has it either, and it is
// the substitute of a file beside a folder, the result is that file's own name, which alone would pick the folder.
func FileBesideFolder(ctx context.Context, bucket Bucket, dir entry.Path, substitute string) (name string, found bool, err error) {
	name, whole, ok := keytree.Original(substitute)
	if !ok || !whole || !strings.HasSuffix(strings.TrimRight(substitute, "%"), string(keytree.BesideFolder)) {
		return "", false, nil
	}
	if empty, err := listsNothing(ctx, bucket, entry.Key(dir)+entry.Key(substitute)+"/"); !empty || err != nil {
		return "", false, err
	}
	_, err = bucket.Head(ctx, entry.Key(dir)+entry.Key(name))
	if errors.Is(err, store.ErrNotFound) {
		return "", false, nil
	}
	return name, err == nil, err
}
