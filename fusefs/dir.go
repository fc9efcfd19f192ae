package fusefs

import (
	"bytes"
	"context"
	"io/fs"
	"strings"
	"sync"

	"sync-agent/state/entry"
)

// Dir is an open directory. An offset stands for "after this name" at least until a
// rewind, so a name that is there all the while comes exactly once, whatever else
// comes and goes.
type Dir struct {
	ns   *Namespace
	path entry.Path

	mu      sync.Mutex
	folder  Folder
	offsets offsetTable
	// page holds the nodes that follow pageFrom.
	page     []Node
	pageFrom entry.Path
	lastPage bool
}

// OpenDir makes no request.
func (ns *Namespace) OpenDir(path entry.Path) *Dir { return &Dir{ns: ns, path: path} }

// Read passes the nodes after an offset to add, each with the offset after itself,
// until add declines one or there are no more. Offset zero takes a fresh look.
func (d *Dir) Read(ctx context.Context, offset uint64, add func(node *Node, next uint64) bool) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	from, err := d.seek(ctx, offset)
	if err != nil {
		return err
	}
	for {
		nodes, err := d.nodesFrom(from)
		if err != nil || len(nodes) == 0 {
			return err
		}
		for i := range nodes {
			offset = d.offsets.after(offset, strings.ReplaceAll(string(nodes[i].Path[len(d.path):]), "\x00", escapedNUL))
			if !add(&nodes[i], offset) {
				return nil
			}
		}
		from = justAfter(nodes[len(nodes)-1].Path)
	}
}

// seek returns the path from which a read at the offset goes on.
func (d *Dir) seek(ctx context.Context, offset uint64) (entry.Path, error) {
	if offset == 0 {
		return d.path, d.rewind(ctx)
	}
	name, valid := d.offsets.nameBefore(offset)
	if !valid {
		return "", fs.ErrInvalid
	}
	return justAfter(d.path + entry.Path(strings.ReplaceAll(name, escapedNUL, "\x00"))), nil
}

// rewind keeps the earlier listing, and so the offsets, if it fails.
func (d *Dir) rewind(ctx context.Context) error {
	folder, err := d.ns.index.List(ctx, d.path)
	if err != nil {
		return err
	}
	d.folder = folder
	d.page = nil
	d.lastPage = false
	// Whoever polls a changing directory would otherwise pile up copies of its names.
	if d.offsets.branches > maxBranches {
		d.offsets = offsetTable{}
	}
	return nil
}

func (d *Dir) nodesFrom(from entry.Path) ([]Node, error) {
	rest := nodesFrom(d.page, from)
	if from >= d.pageFrom && (len(rest) > 0 || d.lastPage) {
		return rest, nil
	}
	page, last, err := d.ns.page(d.folder, from)
	if err != nil {
		return nil, err
	}
	d.page = page
	d.pageFrom = from
	d.lastPage = last
	return page, nil
}

const maxBranches = 2

// escapedNUL stands for a key's NUL in an offsetTable. No name has a slash but at its end.
const escapedNUL = "/0"

// offsetTable gives the names of a directory their offsets.
type offsetTable struct {
	// names holds those handed out, each ended by a NUL. A name's offset is where it ends.
	names []byte
	// branches counts the times that a name was followed by another than before.
	branches int
}

// after gives a name that follows the same one as before the same offset.
func (t *offsetTable) after(previous uint64, name string) uint64 {
	known, _, found := bytes.Cut(t.names[previous:], []byte{0})
	if found && string(known) == name {
		return previous + uint64(len(name)) + 1
	}
	if found {
		t.branches++
	}
	t.names = append(t.names, name...)
	t.names = append(t.names, 0)
	return uint64(len(t.names))
}

// nameBefore takes an offset above zero.
func (t *offsetTable) nameBefore(offset uint64) (name string, valid bool) {
	if offset > uint64(len(t.names)) || t.names[offset-1] != 0 {
		return "", false
	}
	before := t.names[:offset-1]
	return string(before[bytes.LastIndexByte(before, 0)+1:]), true
}
