package fusefs

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
)

const (
	// historyName is the folder of past moments, unless the tree has that name itself.
	historyName = ".history"
	// reservedHistoryName is that folder whatever the tree has, so that no user can put another in its place.
	reservedHistoryName = ".sync-agent-history"
	// historyMark begins the paths of all that is in those folders. No path of a tree that shows can begin so.
	historyMark = reservedHistoryName + "/"

	// momentLayout is the name that Samba's shadow_copy2 looks for, in UTC.
	momentLayout = "@GMT-2006.01.02-15.04.05"
)

// momentName is the first name that is not before the moment.
func momentName(moment time.Time) string {
	return moment.Add(time.Second - 1).UTC().Format(momentLayout)
}

// parseMomentName takes only the one spelling of a time that has come.
func parseMomentName(name string) (at time.Time, ok bool) {
	at, err := time.Parse(momentLayout, name)
	return at, err == nil && at.Unix() > 0 && at.Before(time.Now()) && momentName(at) == name
}

// momentFolderOf returns the top of the moment's tree that has the path, or nothing for a path in no such tree.
func momentFolderOf(path entry.Path) entry.Path {
	inside, isHistory := strings.CutPrefix(string(path), historyMark)
	_, inHistory, _ := strings.Cut(inside, "/")
	_, inMoment, found := strings.Cut(inHistory, "/")
	if !isHistory || !found {
		return ""
	}
	return path[:len(path)-len(inMoment)]
}

// historyIndex is a tree, and at its top an unlisted folder with the trees of past moments.
type historyIndex struct {
	Index
	history *History
}

// AddTo gives a tree the folder of past moments.
func (h *History) AddTo(tree Index) Index { return historyIndex{Index: tree, history: h} }

// treeAt returns nil unless a moment's folder has the name of a time.
func (x historyIndex) treeAt(top entry.Path) *pastIndex {
	_, name := top.Bare().Split()
	at, ok := parseMomentName(name)
	if !ok {
		return nil
	}
	return &pastIndex{history: x.history, at: at, top: top}
}

func (x historyIndex) Find(ctx context.Context, path entry.Path) (dir, file *Node, err error) {
	if top := momentFolderOf(path + "/"); top != "" {
		past := x.treeAt(top)
		switch {
		case past == nil:
			return nil, nil, nil
		case top == path+"/":
			dir, err = past.findTop(ctx)
			return dir, nil, err
		}
		return past.Find(ctx, path)
	}
	if path != reservedHistoryName && !path.Within(historyMark) {
		dir, file, err = x.Index.Find(ctx, path)
		if path != historyName || dir != nil || file != nil || err != nil {
			return dir, file, err
		}
	}
	dir, err = x.findHistory(ctx, entry.Path(strings.TrimPrefix(string(path), historyMark)))
	return dir, nil, err
}

// findHistory returns a folder that anyone may read. Each moment's own top folder says who may go further.
func (x historyIndex) findHistory(ctx context.Context, name entry.Path) (*Node, error) {
	if exists, err := x.history.exists(ctx); !exists {
		return nil, err
	}
	node := &Node{Expires: x.history.expiry()}
	node.Path = historyMark + name + "/"
	node.Attrs = entry.Attrs{Mode: entry.ModeDir | 0o555, UID: uint32(os.Geteuid()), GID: uint32(os.Getegid())}
	return node, nil
}

func (x historyIndex) List(ctx context.Context, dir entry.Path) (Folder, error) {
	top := momentFolderOf(dir)
	switch {
	case top != "":
		if past := x.treeAt(top); past != nil {
			return past.List(ctx, dir)
		}
		return nodeList{}, nil // the clock has been set back
	case dir.Within(historyMark):
		return x.listMoments(ctx, dir)
	}
	folder, err := x.Index.List(ctx, dir)
	if err == nil && dir == entry.Root {
		folder = topFolder{folder}
	}
	return folder, err
}

func (x historyIndex) ListIfCheap(ctx context.Context, dir entry.Path) (Folder, error) {
	top := momentFolderOf(dir)
	if top == "" {
		return x.Index.ListIfCheap(ctx, dir)
	}
	if past := x.treeAt(top); past != nil {
		return past.ListIfCheap(ctx, dir)
	}
	return nil, nil
}

// listMoments opens no catalog. Its nodes have expired, so that each is looked up before its attributes are used.
func (x historyIndex) listMoments(ctx context.Context, dir entry.Path) (Folder, error) {
	moments, err := x.history.periods.lastMoments(ctx)
	if err != nil {
		return nil, err
	}
	var nodes []Node
	for _, moment := range moments {
		// The name of a moment of this very second is still in the future, and its hour must not go missing.
		if age := time.Since(moment); age >= 0 && age < time.Second {
			if err := pace.Sleep(ctx, time.Second-age); err != nil {
				return nil, err
			}
		}
		name := momentName(moment)
		if _, hasCome := parseMomentName(name); hasCome {
			var node Node
			node.Path = dir + entry.Path(name) + "/"
			nodes = append(nodes, node)
		}
	}
	slices.SortFunc(nodes, byPath)
	return nodeList(slices.CompactFunc(nodes, func(a, b Node) bool { return a.Path == b.Path })), nil
}

func (x historyIndex) Invalidate(node *Node) {
	if node.isOfThePast() {
		x.history.present.Invalidate(node)
	} else {
		x.Index.Invalidate(node)
	}
}

// nodeList is in the order of its paths.
type nodeList []Node

func (l nodeList) From(path entry.Path, limit int) ([]Node, error) {
	nodes := nodesFrom(l, path)
	return nodes[:min(len(nodes), limit)], nil
}

// topFolder leaves out what the tree has under the reserved name, since a lookup would find something else.
type topFolder struct{ Folder }

func (f topFolder) From(path entry.Path, limit int) ([]Node, error) {
	nodes, err := f.Folder.From(path, limit+2) // a file and a directory may have the name
	nodes = slices.DeleteFunc(nodes, func(n Node) bool { return n.Path.Bare() == reservedHistoryName })
	return nodes[:min(len(nodes), limit)], err
}
