package fusefs

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"slices"
	"sync"

	"sync-agent/state/entry"
)

// Dir is an open directory. An offset stands for "after this name" at least until a
// rewind, so a name that is there all the while comes exactly once, whatever else
// comes and goes.
type Dir struct {
	ns   *Namespace
	path entry.Path

	mu     sync.Mutex
	folder Folder
	// names holds those handed out, each ended by a NUL. An offset is a length of it.
	names []byte
	// detours counts the times that a name was followed by another than before.
	detours int
	// page holds the nodes that follow pageFrom.
	page     []Node
	pageFrom entry.Path
	lastPage bool
}

// OpenDir makes no request.
func (ns *Namespace) OpenDir(path entry.Path) *Dir { return &Dir{ns: ns, path: path} }

// Read offers add the nodes after an offset, each with the offset after itself,
// until it declines one or there are no more. Offset zero takes a fresh look.
func (d *Dir) Read(ctx context.Context, offset uint64, add func(node *Node, next uint64) bool) (err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if offset > uint64(len(d.names)) || offset > 0 && d.names[offset-1] != 0 {
		return fs.ErrInvalid
	}
	from := d.path
	if offset > 0 {
		before := d.names[:offset-1]
		from += entry.Path(before[bytes.LastIndexByte(before, 0)+1:]) + "\x00"
	} else if d.folder, err = d.list(ctx); err != nil {
		return err
	}
	for {
		nodes, err := d.nodesFrom(from)
		if err != nil || len(nodes) == 0 {
			return err
		}
		for i := range nodes {
			if offset = d.offsetAfter(offset, &nodes[i]); !add(&nodes[i], offset) {
				return nil
			}
		}
		from = nodes[len(nodes)-1].Path + "\x00"
	}
}

// list keeps the earlier listing, and so the offsets, if it fails.
func (d *Dir) list(ctx context.Context) (Folder, error) {
	folder, err := d.ns.index.List(ctx, d.path)
	if err != nil {
		return d.folder, err
	}
	d.page, d.lastPage = nil, false
	if d.detours > 2 { // else whoever polls a changing directory would pile up copies of it
		d.names, d.detours = nil, 0
	}
	return folder, nil
}

func (d *Dir) nodesFrom(from entry.Path) ([]Node, error) {
	at, _ := slices.BinarySearchFunc(d.page, from, func(n Node, path entry.Path) int { return cmp.Compare(n.Path, path) })
	if from >= d.pageFrom && (at < len(d.page) || d.lastPage) {
		return d.page[at:], nil
	}
	page, last, err := d.ns.page(d.folder, from)
	if err == nil {
		d.page, d.pageFrom, d.lastPage = page, from, last
	}
	return page, err
}

// offsetAfter gives a node that follows the same name as before the same offset.
func (d *Dir) offsetAfter(previous uint64, node *Node) uint64 {
	name := string(node.Path[len(d.path):])
	known, _, found := bytes.Cut(d.names[previous:], []byte{0})
	if found && string(known) == name {
		return previous + uint64(len(name)) + 1
	} else if found {
		d.detours++
	}
	d.names = append(append(d.names, name...), 0)
	return uint64(len(d.names))
}
