package fusefs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"sync-agent/state/entry"
)

const (
	// pageSize is how many nodes are taken from a Folder at a time.
	pageSize = 256
	// maxNameBytes is what programs make room for.
	maxNameBytes = 255
)

// Namespace makes a tree of an index, by one rule for lookups and listings. Of a directory
// and a file with one name, a live one hides a deleted one, the later deleted hides the earlier,
// and otherwise the directory shows. A name that no file can have is hidden with all that is below it.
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

const (
	shadowed = "a directory has the same name"
	replaced = "it has been deleted, and a file or a link has taken its name"
)

// flaw says why no file can have this name, if so.
func flaw(name string) string {
	switch {
	case name == "", name == ".", name == "..":
		return fmt.Sprintf("no file can be named %q", name)
	case strings.ContainsAny(name, "/\x00"):
		return "no file's name can hold a slash or a NUL"
	case len(name) > maxNameBytes:
		return fmt.Sprintf("its name is longer than %d bytes", maxNameBytes)
	}
	return ""
}

func (ns *Namespace) logHidden(node *Node, why string) {
	if known, _ := ns.reported.ContainsOrAdd(node.Path, struct{}{}); !known {
		ns.log.Warn("hidden from the view: "+why+"; fetch it by its key with an S3 client", "path", node.Path)
	}
}

// Lookup fails with ErrNoSuchName if dir has no such name.
func (ns *Namespace) Lookup(ctx context.Context, dir entry.Path, name string) (*Node, error) {
	if flaw(name) != "" {
		return nil, ErrNoSuchName
	}
	subdir, file, err := ns.index.Find(ctx, dir+entry.Path(name))
	switch {
	case err != nil:
		return nil, err
	case subdir != nil && file != nil && fileWins(subdir, file):
		ns.logHidden(subdir, replaced)
		return file, nil
	case subdir != nil && file != nil:
		ns.logHidden(file, shadowed)
		return subdir, nil
	case subdir != nil:
		return subdir, nil
	case file != nil:
		return file, nil
	}
	return nil, ErrNoSuchName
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
			why, err := whyHidden(folder, nodes, i)
			if err != nil {
				return nil, false, err
			}
			if why == "" {
				shown = append(shown, nodes[i])
			} else {
				ns.logHidden(&nodes[i], why)
			}
		}
		last = len(nodes) < pageSize
		if last || len(shown) > 0 {
			return shown, last, nil
		}
		from = justAfter(nodes[len(nodes)-1].Path)
	}
}

// whyHidden is empty for a node that shows.
func whyHidden(folder Folder, page []Node, i int) (string, error) {
	node := &page[i]
	other, err := namesake(folder, page, i)
	switch {
	case err != nil:
		return "", err
	case other == nil:
	case node.Path.IsDir() && fileWins(node, other):
		return replaced, nil
	case !node.Path.IsDir() && !fileWins(other, node):
		return shadowed, nil
	}
	return flaw(node.Name()), nil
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
	dir := path + "/"
	next := slices.IndexFunc(page[i+1:], func(n Node) bool { return n.Path >= dir })
	switch {
	case next >= 0 && page[i+1+next].Path == dir:
		return &page[i+1+next], nil
	case next >= 0, len(page) < pageSize:
		return nil, nil
	}
	return exactly(folder, dir)
}
