package fusefs

import (
	"slices"

	"sync-agent/state/entry"
)

// statedFolder is a folder below a catalog. The objects that the catalog does not describe show what they state themselves.
type statedFolder struct {
	Folder
	statements *statements
	listing    *snapshot
}

// isUndescribed is true of a node that has only what a listing says, and shows under its key.
func isUndescribed(node *Node) bool { return node.Mode == 0 && entry.Path(node.Key) == node.Path }

// mayBeStated leaves out a link whose key has the suffix. It would need another name, and those have been settled.
func mayBeStated(node *Node) bool { return isUndescribed(node) && !hasLinkSuffix(*node) }

func (f statedFolder) From(path entry.Path, limit int) ([]Node, error) {
	nodes, err := f.Folder.From(path, limit)
	var unknown []Node
	for i := range nodes {
		if mayBeStated(&nodes[i]) {
			unknown = append(unknown, nodes[i])
		}
	}
	if len(unknown) == 0 {
		return nodes, err
	}
	if err := f.sample(unknown); err != nil || !f.statements.met.Load() {
		return nodes, err
	}
	if err := f.statements.askAll(unknown, f.listing); err != nil {
		return nil, err
	}
	for i := range nodes {
		if !mayBeStated(&nodes[i]) {
			continue
		}
		stated, err := f.statements.of(&nodes[i], f.listing)
		if err != nil {
			return nil, err
		}
		if !stated.isMarker {
			nodes[i] = stated.applyTo(nodes[i])
		}
	}
	return nodes, nil
}

// sample asks the first and the last of the files, once for a listing that is read.
func (f statedFolder) sample(unknown []Node) error {
	if f.statements.met.Load() || !f.listing.read.Load() {
		return nil
	}
	files := slices.DeleteFunc(slices.Clone(unknown), func(node Node) bool { return node.Path.IsDir() })
	if len(files) == 0 || f.listing.sampled.Swap(true) {
		return nil
	}
	return f.statements.askAll([]Node{files[0], files[len(files)-1]}, f.listing)
}
