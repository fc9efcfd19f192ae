package fusefs

import (
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"sync-agent/state/entry"
)

// catalogFolder is a directory's listing as a catalog describes it. Most nodes are named as their keys
// are, and are described when they are read. Links and raw names sort otherwise, so those are found first.
type catalogFolder struct {
	describer describer
	dir       entry.Path
	key       entry.Path // the directory's
	listing   *snapshot  // its paths are keys
	names     *renaming
}

// describer says what a catalog knows of listed objects.
type describer interface {
	// describe keeps the node's path. The name is the one that the source has, or else the one in the key.
	describe(listed Node) (node Node, name string, err error)
	// prepare is told of the nodes that are about to be described.
	prepare(page []Node)
	// isLeftover reports whether a listed key stands for nothing.
	isLeftover(key entry.Path) (bool, error)
}

// renaming is how one catalog's names differ from those of a listing. It stays with the listing.
type renaming struct {
	// dir and expires tell for which directory and catalog it holds. A pointer would keep the catalog open.
	dir     entry.Path
	expires time.Time

	renamed []Node // in the order of their paths
	// omitted are the keys that do not show under their own names.
	omitted map[entry.Path]bool

	// Without a catalog: whether each object is asked for its attributes, and the markers that lack a slash, by folder.
	asksAll bool
	markers map[entry.Path]statement
}

// findRenamed takes the time at which the catalog expires.
func (f *catalogFolder) findRenamed(expires time.Time) error {
	f.names = f.listing.renaming.Load()
	if f.names != nil && f.names.dir == f.dir && f.names.expires.Equal(expires) {
		return nil
	}
	f.names = &renaming{dir: f.dir, expires: expires, omitted: map[entry.Path]bool{}}
	renamed := map[entry.Path]Node{}
	if err := f.listing.each(func(listed *Node) error { return f.rename(listed, renamed) }); err != nil {
		return err
	}
	f.names.renamed = slices.SortedFunc(maps.Values(renamed), byPath)
	f.listing.renaming.Store(f.names)
	return nil
}

// mayBeRenamed is true of a link's name, and of any that may spell bytes which are not UTF-8.
func mayBeRenamed(name string) bool {
	isSpelled := strings.ContainsFunc(name, func(r rune) bool { return r == '%' || r >= utf8.RuneSelf })
	return isSpelled || strings.HasSuffix(name, entry.LinkSuffix)
}

// rename gives an object the name that it has in the source. Where that would hide something
// that has not been deleted, a deleted object is left out, and any other keeps the name of its key.
func (f *catalogFolder) rename(listed *Node, renamed map[entry.Path]Node) error {
	if !mayBeRenamed(listed.Name()) {
		return nil
	}
	node, name, err := f.describer.describe(*listed)
	if err != nil || name == listed.Name() {
		return err
	}
	node.Path = f.dir + entry.Path(name)
	if listed.Path.IsDir() {
		node.Path += "/"
	}
	dir, file, err := f.namesakes(name)
	if err != nil {
		return err
	}
	if file != nil && f.names.omitted[entry.Path(file.Key)] {
		file = nil
	}
	if earlier, taken := renamed[node.Path]; taken {
		file = &earlier
	}
	isLive := func(n *Node) bool { return n != nil && !n.IsGone() }
	if isLive(&node) && (isLive(dir) || isLive(file)) {
		return nil
	}
	f.names.omitted[listed.Path] = true
	if file != nil && file.Outlasts(node.Gone) {
		return nil
	}
	if file != nil {
		f.names.omitted[entry.Path(file.Key)] = true
	}
	renamed[node.Path] = node
	return nil
}

// namesakes returns the directory and the file whose keys have that name. Either may be nil.
func (f *catalogFolder) namesakes(name string) (dir, file *Node, err error) {
	dir, file, err = findIn(f.listing, f.key+entry.Path(name))
	for _, node := range []*Node{dir, file} {
		if node != nil && err == nil {
			*node, err = f.underItsKey(node)
		}
	}
	return dir, file, err
}

// underItsKey describes an object that shows under the name of its key. There, a link that has another name is a plain file.
func (f *catalogFolder) underItsKey(listed *Node) (Node, error) {
	node, name, err := f.describer.describe(*listed)
	if node.Kind == entry.Link && name != listed.Name() {
		node = *listed
	}
	node.Path = f.dir + listed.Path[len(f.key):]
	return node, err
}

func (f *catalogFolder) From(path entry.Path, limit int) ([]Node, error) {
	path = max(path, f.dir)
	var nodes []Node
	for from := f.key + path[len(f.dir):]; len(nodes) < limit; {
		page, err := f.listing.From(from, limit)
		if err != nil {
			return nil, err
		}
		nodes, err = f.appendDescribed(nodes, page)
		if err != nil {
			return nil, err
		}
		if len(page) < limit {
			break
		}
		from = justAfter(page[len(page)-1].Path)
	}
	if renamed := nodesFrom(f.names.renamed, path); len(renamed) > 0 {
		nodes = append(nodes, renamed[:min(len(renamed), limit)]...)
		slices.SortFunc(nodes, byPath)
	}
	return nodes[:min(len(nodes), limit)], nil
}

func (f *catalogFolder) appendDescribed(nodes, page []Node) ([]Node, error) {
	f.describer.prepare(page)
	nodes = slices.Grow(nodes, len(page))
	for i := range page {
		isLeftover, err := f.describer.isLeftover(page[i].Path)
		if err != nil {
			return nil, err
		}
		if isLeftover || f.names.omitted[page[i].Path] {
			continue
		}
		node, err := f.underItsKey(&page[i])
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, node)
	}
	return nodes, nil
}
