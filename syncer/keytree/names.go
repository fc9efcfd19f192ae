package keytree

import (
	"context"
	"maps"
	"slices"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// Names is how the paths of a tree differ from the keys of a listing. The zero value has no differences.
type Names struct {
	// substitutes has the last name of each file and folder that needs one, by its key.
	substitutes map[entry.Path]string
	// keys is the reverse, by whole paths.
	keys map[entry.Path]entry.Path
	// markerBytes has the name of the file that holds a marker's bytes, by the folder's key.
	markerBytes map[entry.Path]string
	// folders has the folder of each marker without a final slash.
	folders map[entry.Path]entry.Path
	// markers has the one of those that describes a folder, unless something better does.
	markers map[entry.Path]entry.Path
}

// pathOf takes the key of a file, or that of a folder with its slash.
func (n *Names) pathOf(key entry.Path) entry.Path {
	if len(n.substitutes) == 0 || key == entry.Root {
		return key
	}
	parent := key.Parent()
	name, found := n.substitutes[key]
	if !found {
		name = string(key[len(parent):])
	}
	return n.pathOf(parent) + entry.Path(name)
}

// KeyOf returns the key of the file or folder at a path. It reports false if the path is a key that the tree has elsewhere.
func (n *Names) KeyOf(path entry.Path) (key entry.Path, found bool) {
	if key, isSubstitute := n.keys[path]; isSubstitute {
		return key, true
	}
	key = path
	for top := path; top != entry.Root && len(n.keys) > 0; top = top.Parent() {
		if above, isSubstitute := n.keys[top]; isSubstitute {
			key = above + path[len(top):]
			break
		}
	}
	_, isMarker := n.folders[key]
	return key, !isMarker && n.pathOf(key) == path
}

// Meant returns the key of the folder for a marker that lacks the slash, and else the key.
func (n *Names) Meant(key entry.Path) entry.Path {
	if folder, isMarker := n.folders[key]; isMarker {
		return folder
	}
	return key
}

// Unchanged returns the key, or else the folder above the first of its names that has a substitute.
func (n *Names) Unchanged(key entry.Path) entry.Path {
	unchanged := key
	for ; key != entry.Root && len(n.substitutes) > 0; key = key.Parent() {
		if n.substitutes[key] != "" {
			unchanged = key.Parent()
		}
	}
	return unchanged
}

// MarkerOf returns the key of the object that describes a folder.
func (n *Names) MarkerOf(folder entry.Path) entry.Path {
	if marker, found := n.markers[folder]; found {
		return marker
	}
	return folder
}

// AppendInTree adds what a listed object is in the tree: nothing for a folder's second marker,
// and both a folder and a file for a marker with bytes in it.
func (n *Names) AppendInTree(items []entry.Item, listed entry.Item) []entry.Item {
	key := n.Meant(listed.Path)
	if key != listed.Path && n.markers[key] != listed.Path {
		return items
	}
	if key.IsDir() {
		items = n.AppendMarkerBytes(items, listed)
		listed.Size = 0
	}
	listed.Path = n.pathOf(key)
	return append(items, listed)
}

// AppendMarkerBytes adds the file that holds the bytes of a listed marker, if it has any.
func (n *Names) AppendMarkerBytes(items []entry.Item, marker entry.Item) []entry.Item {
	name, hasBytes := n.markerBytes[marker.Path]
	if !hasBytes || marker.Size == 0 {
		return items
	}
	marker.Path = n.pathOf(marker.Path) + entry.Path(name)
	return append(items, marker)
}

// Substitution is a file or folder whose last name differs from its key's.
type Substitution struct{ Key, Path entry.Path }

// Substitutions come in the order of their paths.
func (n *Names) Substitutions() (all []Substitution) {
	for _, path := range slices.Sorted(maps.Keys(n.keys)) {
		all = append(all, Substitution{Key: n.keys[path], Path: path})
	}
	return all
}

// Present turns an opened object into what the tree has at the path.
func Present(content *store.Content, path entry.Path) {
	holdsFolderBytes := content.Size > 0 && (content.Path.IsDir() || content.Meta.Attrs().Mode&entry.ModeType == entry.ModeDir)
	content.Path = path
	switch {
	case path.IsDir():
		presentFolder(content)
	case holdsFolderBytes:
		content.Meta = &store.Meta{} // a folder's attributes are no file's
	}
}

func presentFolder(content *store.Content) {
	content.Size = 0
	content.Checksums = nil
	content.Thaw = nil
	isForeign := content.Meta.IsForeign()
	content.Meta = new(content.Meta.OfFolder())
	// The agent's own markers have no time, but for that of a copy.
	if stated, dated := content.Meta.ModTime(); dated && isForeign && content.Meta.Attrs().Mode != 0 {
		content.Attrs = content.Meta.Attrs()
		content.ModTime = stated
	}
	content.Bytes = withoutBytes{Bytes: content.Bytes, version: content.Entry}
}

// withoutBytes is a marker as its folder. If it has bytes, they are another path's.
type withoutBytes struct {
	store.Bytes
	version entry.Entry
}

func (withoutBytes) ReadAt(context.Context, []byte, int64) error { return nil }
func (b withoutBytes) Current() (entry.Entry, error)             { return b.version, nil }

// lastName is without a folder's slash.
func lastName(key entry.Path) string {
	return strings.TrimSuffix(string(key[len(key.Parent()):]), "/")
}
