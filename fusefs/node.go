// Package fusefs is the read-only view of a destination.
//
// An Index says what is there: a job's state, or a bucket's listings and catalogs. A Namespace
// makes a tree of either, a Reader fetches the bytes, and a verifier checks them. None knows of FUSE;
// the files named for Linux put them under the kernel.
//
// A History has the trees of past moments. Each is an Index too: the view's own, or one that shows in its .history.
//
// The kernel is never told of a change. Each Node says until when it may be
// believed, and the kernel asks again after that. Each version of a file is an
// inode of its own, so that the page cache cannot mix two.
package fusefs

import (
	"cmp"
	"context"
	"slices"
	"time"

	"sync-agent/state/entry"
)

// Node is a file, a link or a directory at the destination. Its Mode is zero if
// its owner and mode are not known.
type Node struct {
	entry.Record
	Expires time.Time
	// HiddenParents is as in Access, for this node alone.
	HiddenParents bool
	// past is set for a node of a past moment, and has its bytes.
	past pastObjects
	// substitute is the name that it shows by, if that is not the one in its path.
	substitute string
}

func (n *Node) isOfThePast() bool { return n.past != nil }

// nodeOf takes a key that ends in a slash for a directory.
func nodeOf(object *entry.Object, expires time.Time) Node {
	node := Node{Expires: expires}
	node.Path = entry.Path(object.Key)
	if node.Path.IsDir() {
		return node
	}
	node.Key = object.Key
	if node.holdsMarkerBytes() {
		node.Key = entry.Key(node.Path.Parent())
	}
	node.DestETag = object.ETag
	node.Size = object.Size
	node.ModTime.Sec = object.Modified.Unix() // a listing may have fractions of a second, which a HEAD lacks
	node.Uploaded = object.Modified
	return node
}

// object is the reverse of nodeOf.
func (n *Node) object() entry.Object {
	return entry.Object{Key: entry.Key(n.Path), Size: n.Size, ETag: n.DestETag, Modified: n.Uploaded}
}

func (n *Node) Name() string { return cmp.Or(n.substitute, n.keyName()) }

// Type is the type bits of its mode.
func (n *Node) Type() uint32 {
	switch {
	case n.Path.IsDir():
		return entry.ModeDir
	case n.Kind == entry.Link:
		return entry.ModeLink
	}
	return entry.ModeFile
}

// version identifies a node's bytes.
type version struct {
	key  entry.Key
	etag string
	size int64
	past pastObjects
}

func (v version) ref() entry.Ref { return entry.Ref{Key: v.key, ETag: v.etag} }

func (n *Node) version() version {
	return version{key: n.Key, etag: n.DestETag, size: n.Size, past: n.past}
}

// Index is what a destination holds, whether or not that forms a tree.
type Index interface {
	Root() (*Node, error)
	// Find returns the directory and the file with that path, which has no final
	// slash. Either may be nil.
	Find(ctx context.Context, path entry.Path) (dir, file *Node, err error)
	// List is for someone who reads the directory, and may go on to its neighbours.
	List(ctx context.Context, dir entry.Path) (Folder, error)
	// ListIfCheap is List, or nil if that would take more than one request.
	ListIfCheap(ctx context.Context, dir entry.Path) (Folder, error)
	// Standing says how far a node's migration is, or nothing if there is none.
	Standing(node *Node) (standing Standing, cause string, err error)
	// Invalidate is told of a node that the destination no longer has.
	Invalidate(node *Node)
}

// Folder is what lies directly in one directory.
type Folder interface {
	// From returns nodes in the order of their paths, from the given one on. There
	// are fewer than limit only at the end.
	From(path entry.Path, limit int) ([]Node, error)
}

// justAfter is the first path that sorts after this one.
func justAfter(path entry.Path) entry.Path { return path + "\x00" }

// exactly returns the node with that path, or nil.
func exactly(folder Folder, path entry.Path) (*Node, error) {
	nodes, err := folder.From(path, 1)
	if len(nodes) == 0 || nodes[0].Path != path {
		return nil, err
	}
	return &nodes[0], nil
}

func byPath(a, b Node) int { return cmp.Compare(a.Path, b.Path) }

// nodesFrom takes nodes in the order of their paths.
func nodesFrom(nodes []Node, from entry.Path) []Node {
	at, _ := slices.BinarySearchFunc(nodes, from, func(n Node, path entry.Path) int { return cmp.Compare(n.Path, path) })
	return nodes[at:]
}

// findIn is an Index's Find, for a path in that folder.
func findIn(folder Folder, path entry.Path) (dir, file *Node, err error) {
	dir, err = exactly(folder, path+"/")
	if err != nil {
		return nil, nil, err
	}
	file, err = exactly(folder, path)
	return dir, file, err
}

// Standing is how an object compares with its source.
type Standing string

const (
	Synced Standing = "synced"
	Stale  Standing = "stale"
	Failed Standing = "failed"
	Orphan Standing = "orphan"
)
