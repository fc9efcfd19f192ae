package fusefs

import (
	"errors"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"sync-agent/state/entry"
)

// handles numbers what is open.
type handles[T openFile | Dir] struct {
	last atomic.Uint64
	open sync.Map
}

func (h *handles[T]) add(opened *T) uint64 {
	id := h.last.Add(1)
	h.open.Store(id, opened)
	return id
}

func (h *handles[T]) get(id uint64) *T {
	opened, _ := h.open.Load(id)
	return opened.(*T)
}

func (h *handles[T]) remove(id uint64) { h.open.Delete(id) }

type openFile struct {
	bytes    *File
	verifier *verifier
}

func (a *adapter) Open(_ <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	verifier, keepsCache := a.inodes.open(in.NodeId)
	out.Fh = a.files.add(&openFile{bytes: a.reader.Open(a.inodes.node(in.NodeId)), verifier: verifier})
	out.OpenFlags = fuse.FOPEN_NOFLUSH
	if keepsCache {
		out.OpenFlags |= fuse.FOPEN_KEEP_CACHE
	}
	return fuse.OK
}

func (a *adapter) Read(_ <-chan struct{}, in *fuse.ReadIn, buffer []byte) (fuse.ReadResult, fuse.Status) {
	file := a.files.get(in.Fh)
	n, err := file.bytes.ReadAt(buffer[:in.Size], int64(in.Offset))
	if err == nil {
		err = file.verifier.check(buffer[:n], int64(in.Offset), file.bytes)
	}
	if err != nil {
		return nil, a.readStatus(err, file.bytes.node) // with any result, go-fuse would report success
	}
	return fuse.ReadResultData(buffer[:n]), fuse.OK
}

func (a *adapter) Readlink(_ <-chan struct{}, in *fuse.InHeader) ([]byte, fuse.Status) {
	return []byte(a.inodes.node(in.NodeId).Target), fuse.OK
}

// readStatus makes sure that the next open finds a file anew if its object has been replaced, and fetches it anew if it is damaged.
func (a *adapter) readStatus(err error, node *Node) fuse.Status {
	if errors.Is(err, errDamaged) && node.isOfThePast() {
		node.past.forget(node.version().ref())
	}
	status := a.status(err, node.Path)
	switch status {
	case fuse.Status(syscall.ESTALE):
		a.ns.index.Invalidate(node)
		go a.expire(node)
	case fuse.EINTR: // only the view's end cancels a read, and trying again would not help
		return fuse.Status(syscall.ENOTCONN)
	}
	return status
}

func (a *adapter) Release(_ <-chan struct{}, in *fuse.ReleaseIn) {
	a.files.get(in.Fh).bytes.Close()
	a.files.remove(in.Fh)
	a.inodes.close(in.NodeId)
}

func (a *adapter) OpenDir(_ <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	out.Fh = a.dirs.add(a.ns.OpenDir(a.inodes.node(in.NodeId).Path))
	return fuse.OK
}

func (a *adapter) ReleaseDir(in *fuse.ReleaseIn) { a.dirs.remove(in.Fh) }

// lookedUpNameBytes bounds the inodes that reading one directory makes, since the kernel
// forgets none of them while it does so. Later names are looked up when they are used.
const lookedUpNameBytes = 512 << 10 // bytes of names, which is what an offset counts

// ReadDirPlus saves a lookup for each name. The kernel uses no other kind of readdir.
func (a *adapter) ReadDirPlus(interrupt <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	ctx, cancel := interruptible(interrupt)
	defer cancel()
	dir := a.dirs.get(in.Fh)
	now := time.Now()
	dots := [...]fuse.DirEntry{
		{Name: ".", Mode: entry.ModeDir, Ino: inodeNumber(dir.path)},
		{Name: "..", Mode: entry.ModeDir, Ino: parentInodeNumber(dir.path)},
	}
	const first = uint64(len(dots)) // the kernel's offsets count the dots too
	for _, dot := range dots[min(in.Offset, first):] {
		out.AddDirLookupEntry(dot)
	}
	added := false
	err := dir.Read(ctx, max(in.Offset, first)-first, func(node *Node, next uint64) bool {
		slot := out.AddDirLookupEntry(fuse.DirEntry{
			Name: node.Name(), Mode: node.Type(), Ino: inodeNumberOf(node), Off: first + next,
		})
		if slot == nil {
			return false
		}
		if next <= lookedUpNameBytes && now.Before(node.Expires) {
			a.fillEntry(node, slot)
		}
		added = true
		return true
	})
	if added {
		return fuse.OK // the kernel must get the lookups that were counted; the next call meets the error
	}
	return a.status(err, dir.path)
}
