package fusefs

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"sync-agent/state/entry"
	"sync-agent/syncer/keytree"
)

// pageSize is how many nodes are taken from a Folder at a time.
const pageSize = 256

// Namespace makes a tree of an index, by one rule for lookups and listings. Of a directory
// and a file with one name, a live one hides a deleted one, the later deleted hides the earlier,
// and otherwise the file shows under a substitute. So does a name that no file can have (substitutes.go).
type Namespace struct {
	index    Index
	prefix   string
	log      *slog.Logger
	reported *lru.Cache[entry.Path, struct{}]
}

// NewNamespace takes the prefix that makes the index's keys whole.
func NewNamespace(index Index, prefix string, log *slog.Logger) *Namespace {
	reported, _ := lru.New[entry.Path, struct{}](1024) // the size is positive
	return &Namespace{index: index, prefix: prefix, log: log, reported: reported}
}

var ErrNoSuchName = errors.New("no such name")

// logHidden is for a node whose namesake shows in its place. A directory's marker is no loss.
func (ns *Namespace) logHidden(node *Node) {
	why := "a directory has the same name"
	if node.Path.IsDir() {
		why = "it has been deleted, and a file or a link has taken its name"
	}
	if !node.IsGone() {
		return
	}
	if known, _ := ns.reported.ContainsOrAdd(node.Path, struct{}{}); !known {
		ns.log.Warn("hidden from the view: "+why+"; fetch it by its key with an S3 client", "path", node.Path)
	}
}

// Lookup fails with ErrNoSuchName if dir has no such name.
func (ns *Namespace) Lookup(ctx context.Context, dir entry.Path, name string) (*Node, error) {
	if !keytree.Fits(name) {
		return nil, ErrNoSuchName
	}
	subdir, file, err := ns.index.Find(ctx, dir+entry.Path(name))
	switch {
	case err != nil:
		return nil, err
	case subdir != nil && file != nil && fileWins(subdir, file):
		ns.logHidden(subdir)
		return file, nil
	case subdir != nil && file != nil:
		ns.logHidden(file)
		return subdir, nil
	case subdir != nil:
		return subdir, nil
	case file != nil:
		return file, nil
	}
	return ns.lookupSubstitute(ctx, dir, name)
}

// Refresh returns a directory as it is now, or nil if it is no more.
func (ns *Namespace) Refresh(ctx context.Context, dir entry.Path) (*Node, error) {
	if dir == entry.Root {
		return ns.index.Root()
	}
	node, _, err := ns.index.Find(ctx, dir.Bare())
	return node, err
}

// page returns the next nodes of the tree from a path on. Only the last may be empty.
func (ns *Namespace) page(folder Folder, from entry.Path) (page []Node, last bool, err error) {
	for {
		nodes, err := folder.From(from, pageSize)
		if err != nil {
			return nil, false, err
		}
		shown := make([]Node, 0, len(nodes))
		for i := range nodes {
			other, err := namesake(folder, nodes, i)
			if err != nil {
				return nil, false, err
			}
			node := nodes[i] // the folder may share its nodes
			switch shows, err := settleName(folder, &node, other); {
			case err != nil:
				return nil, false, err
			case shows:
				shown = append(shown, node)
			default:
				ns.logHidden(&node)
			}
		}
		last = len(nodes) < pageSize
		if last || len(shown) > 0 {
			return shown, last, nil
		}
		from = justAfter(nodes[len(nodes)-1].Path)
	}
}

// fileWins says which of two nodes with one name shows.
func fileWins(dir, file *Node) bool { return dir.IsGone() && file.Outlasts(dir.Gone) }

// namesake returns the node of the other type that may hide this one, or nil. It need not be
// a neighbour, nor on the same page: "a-1" comes between "a" and "a/".
func namesake(folder Folder, page []Node, i int) (*Node, error) {
	path := page[i].Path
	if path.IsDir() {
		if !page[i].IsGone() {
			return nil, nil
		}
		return exactly(folder, path.Bare())
	}
	dir := page[i].namesakePath()
	next := slices.IndexFunc(page[i+1:], func(n Node) bool { return n.Path >= dir })
	switch {
	case next >= 0 && page[i+1+next].Path == dir:
		return &page[i+1+next], nil
	case next >= 0, len(page) < pageSize:
		return nil, nil
	}
	return exactly(folder, dir)
}
