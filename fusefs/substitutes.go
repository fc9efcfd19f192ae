package fusefs

import (
	"context"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/syncer/keytree"
)

// markerBytesName stands in a listing for the bytes in a directory's own marker. They show as a file of the empty name.
const markerBytesName = "\x00\x00marker"

func (n *Node) holdsMarkerBytes() bool {
	return strings.HasSuffix("/"+string(n.Path), "/"+markerBytesName)
}

// keyName is the name that the node has by its path, whether or not a file can have it.
func (n *Node) keyName() string {
	if n.holdsMarkerBytes() {
		return ""
	}
	_, name := n.Path.Bare().Split()
	return name
}

// settleName gives the node a substitute if it needs one, and reports whether it shows.
// Its namesake is the node of the other type that has its name, or nil.
func settleName(folder Folder, node, namesake *Node) (shows bool, err error) {
	role := keytree.Unfit
	switch {
	case namesake == nil:
	case node.Path.IsDir() && fileWins(node, namesake):
		return false, nil
	case node.Path.IsDir(), fileWins(namesake, node):
	case node.IsGone(), node.Size == 0 && node.Mode == 0: // the second is the directory's marker
		return false, nil
	default:
		role = keytree.BesideFolder
	}
	name := node.keyName()
	if role == keytree.Unfit && keytree.Fits(name) {
		return true, nil
	}
	node.substitute, err = keytree.Substitute(name, role, func(other string) (bool, error) {
		found, err := exactly(folder, node.Path.Parent()+entry.Path(other))
		return found != nil, err
	})
	return true, err
}

// lookupSubstitute is Lookup for a name that no key has.
func (ns *Namespace) lookupSubstitute(ctx context.Context, dir entry.Path, name string) (*Node, error) {
	original, whole, ok := keytree.Original(name)
	if !ok {
		return nil, ErrNoSuchName
	}
	folder, err := ns.index.List(ctx, dir)
	if err != nil {
		return nil, err
	}
	// The index itself names a link.
	if link, err := exactly(folder, dir+entry.Path(name)); link != nil || err != nil {
		return link, err
	}
	start := dir + entry.Path(original)
	paths := []entry.Path{start, start + "/", dir + markerBytesName}
	if !whole {
		paths, err = pathsBeginning(folder, start)
		if err != nil {
			return nil, err
		}
	}
	for _, path := range paths {
		if node, err := shownAt(folder, path); err != nil || node != nil && node.Name() == name {
			return node, err
		}
	}
	return nil, ErrNoSuchName
}

// shownAt returns the node of that path under the name that it shows by, or nil.
func shownAt(folder Folder, path entry.Path) (*Node, error) {
	node, err := exactly(folder, path)
	if node == nil {
		return nil, err
	}
	other, err := exactly(folder, node.namesakePath())
	if err != nil {
		return nil, err
	}
	shown := *node // the folder may share its nodes
	if shows, err := settleName(folder, &shown, other); !shows || err != nil {
		return nil, err
	}
	return &shown, nil
}

func (n *Node) namesakePath() entry.Path {
	if n.Path.IsDir() {
		return n.Path.Bare()
	}
	return n.Path.Parent() + entry.Path(n.keyName()) + "/"
}

func pathsBeginning(folder Folder, start entry.Path) (paths []entry.Path, err error) {
	for from := start; ; {
		next, err := folder.From(from, 1)
		if len(next) == 0 || !strings.HasPrefix(string(next[0].Path), string(start)) {
			return paths, err
		}
		paths = append(paths, next[0].Path)
		from = justAfter(next[0].Path)
	}
}
