package fusefs

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"sync-agent/state/entry"
	"sync-agent/syncer/keytree"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

// heldInodes bounds the inode table, to about 30 MB.
const heldInodes = 60_000

// adapter answers the kernel. It uses go-fuse's raw interface, since the usual one
// keeps a tree of its own that cannot be bounded. The mount is read-only, so the
// kernel refuses every write itself.
type adapter struct {
	fuse.RawFileSystem // answers ENOSYS to whatever the adapter has no method for

	server    *fuse.Server
	log       *slog.Logger
	mountedAt entry.Time // stands in for the time of a directory that has no record

	ns     *Namespace
	reader *Reader
	access Access
	inodes *inodes
	files  handles[openFile]
	dirs   handles[Dir]
}

func newAdapter(ctx context.Context, opts Options) (*adapter, error) {
	root, err := opts.Index.Root()
	if err != nil {
		return nil, err
	}
	return &adapter{
		RawFileSystem: fuse.NewDefaultRawFileSystem(),
		log:           opts.Log,
		mountedAt:     entry.TimeOf(time.Now()),
		ns:            NewNamespace(opts.Index, opts.Prefix, opts.Log),
		reader:        NewReader(ctx, opts.Objects, opts.Index, opts.Memory),
		access: Access{
			UID: uint32(os.Geteuid()), GID: uint32(os.Getegid()), Shared: opts.AllowOther, HiddenParents: opts.HiddenParents,
		},
		inodes: newInodes(root, heldInodes),
	}, nil
}

func (a *adapter) Init(server *fuse.Server) {
	a.server = server
	a.access.ACLs = a.access.Shared && server.KernelSettings().Flags64()&fuse.CAP_POSIX_ACL != 0
}

// evictInodes asks the kernel to forget old inodes whenever there are too many. A file's
// name is expired. For a directory that would cut off a shell that has it as its working
// directory, so the kernel is asked to drop it only if it is unused. Not every kernel can.
func (a *adapter) evictInodes(ctx context.Context) {
	for {
		select {
		case <-a.inodes.overLimit:
		case <-ctx.Done():
			return
		}
		files, dirs := a.inodes.oldest()
		for _, file := range files {
			a.expire(file)
		}
		for some := range slices.Chunk(dirs, 512) {
			a.server.PruneNotify(some)
		}
	}
}

// expire makes the kernel look a name up again. It waits for requests in that directory.
func (a *adapter) expire(node *Node) {
	if dir := a.inodes.dirID(node.Path.Parent()); dir != 0 {
		a.server.EntryNotify(dir, node.Name())
	}
}

// interruptGrace lets a request survive a harmless signal, such as the ones that
// Go programs send themselves, and still lets Ctrl-C end a long listing.
const interruptGrace = 2 * time.Second

func interruptible(interrupt <-chan struct{}) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		select {
		case <-interrupt:
			time.AfterFunc(interruptGrace, cancel)
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

// status turns an error into an errno, and logs what an errno cannot say.
func (a *adapter) status(err error, path entry.Path) fuse.Status {
	status := fuse.EIO
	switch {
	case err == nil:
		return fuse.OK
	case errors.Is(err, context.Canceled):
		return fuse.EINTR
	case errors.Is(err, store.ErrArchived):
		status = fuse.Status(syscall.ENOMEDIUM)
		err = entry.WithCure(store.ErrArchived, "thaw it with the provider's tools, as with aws s3api restore-object")
	case errors.Is(err, pace.ErrGaveUp):
		err = entry.WithCure(err, "try again when the endpoint is back")
	case errors.Is(err, store.ErrPrecondition), errors.Is(err, store.ErrNotFound):
		status = fuse.Status(syscall.ESTALE)
		err = entry.Refusal("its object has been replaced or deleted", "open it again; if that fails too, run agent verify")
	case errors.Is(err, store.ErrDenied):
		status = fuse.EACCES
	case errors.Is(err, ErrNoSuchName):
		return fuse.ENOENT
	case errors.Is(err, fs.ErrInvalid):
		return fuse.EINVAL
	}
	a.log.Error("cannot be read: "+entry.Explain(err), "path", path)
	return status
}

// fillAttr fills in a node's attributes, and returns for how long they hold.
func (a *adapter) fillAttr(node *Node, out *fuse.Attr) time.Duration {
	attrs := a.access.Of(node)
	modified, changed := node.ModTime, node.ChangeTime
	if node.Path.IsDir() && modified == (entry.Time{}) {
		modified = a.mountedAt
	}
	if changed == (entry.Time{}) {
		changed = modified
	}
	*out = fuse.Attr{
		Ino: inodeNumberOf(node), Mode: attrs.Mode, Owner: fuse.Owner{Uid: attrs.UID, Gid: attrs.GID},
		Size: uint64(node.Size), Blocks: uint64(node.Size+511) / 512, Blksize: minPiece,
		Nlink: linkCount(node),
		Atime: uint64(modified.Sec), Atimensec: uint32(modified.Nsec),
		Mtime: uint64(modified.Sec), Mtimensec: uint32(modified.Nsec),
		Ctime: uint64(changed.Sec), Ctimensec: uint32(changed.Nsec),
	}
	return max(time.Until(node.Expires), 0)
}

// fillEntry hands a node to the kernel, which counts that as a lookup.
func (a *adapter) fillEntry(node *Node, out *fuse.EntryOut) {
	out.NodeId = a.inodes.remember(node)
	valid := a.fillAttr(node, &out.Attr)
	out.SetEntryTimeout(valid)
	out.SetAttrTimeout(valid)
}

func (a *adapter) Lookup(interrupt <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	ctx, cancel := interruptible(interrupt)
	defer cancel()
	dir := a.inodes.node(in.NodeId).Path
	node, err := a.ns.Lookup(ctx, dir, name)
	if err == nil {
		a.fillEntry(node, out)
	}
	return a.status(err, dir+entry.Path(name))
}

func (a *adapter) Forget(id, lookups uint64) { a.inodes.forget(id, lookups) }

// GetAttr keeps an open file at its version. A directory is looked at again, since
// a process that sits in it makes no lookup.
func (a *adapter) GetAttr(interrupt <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	node := a.inodes.node(in.NodeId)
	if !node.Path.IsDir() {
		out.SetTimeout(max(a.fillAttr(node, &out.Attr), jobStaleness))
		return fuse.OK
	}
	if time.Now().After(node.Expires) {
		ctx, cancel := interruptible(interrupt)
		defer cancel()
		fresh, err := a.ns.Refresh(ctx, node.Path)
		if err != nil {
			return a.status(err, node.Path)
		}
		if fresh != nil {
			node = fresh
			a.inodes.update(in.NodeId, node)
		}
	}
	out.SetTimeout(a.fillAttr(node, &out.Attr))
	return fuse.OK
}

func (a *adapter) StatFs(_ <-chan struct{}, _ *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	*out = fuse.StatfsOut{Bsize: minPiece, Frsize: minPiece, NameLen: keytree.MaxNameBytes}
	return fuse.OK
}
