package conformance

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/test/rig"
)

// flakyDisk is a FUSE mount that notes which directories are synced, and fails syncs on demand.
type flakyDisk struct {
	root    string
	backing string

	mu           sync.Mutex
	dirFailures  int // how many of the next syncs fail
	fileFailures int
	syncedDirs   []string
}

type flakyNode struct {
	*fs.LoopbackNode
	disk *flakyDisk
}

func (n *flakyNode) WrapChild(_ context.Context, child fs.InodeEmbedder) fs.InodeEmbedder {
	return &flakyNode{LoopbackNode: child.(*fs.LoopbackNode), disk: n.disk}
}

func (n *flakyNode) Fsync(context.Context, fs.FileHandle, uint32) syscall.Errno {
	n.disk.mu.Lock()
	defer n.disk.mu.Unlock()
	if n.disk.fileFailures > 0 {
		n.disk.fileFailures--
		return syscall.EIO
	}
	return 0
}

func (n *flakyNode) OpendirHandle(context.Context, uint32) (fs.FileHandle, uint32, syscall.Errno) {
	return &flakyDir{disk: n.disk, path: "/" + n.Path(nil)}, 0, 0
}

// flakyDir is an open directory that can be synced, but not read.
type flakyDir struct {
	disk *flakyDisk
	path string
}

func (d *flakyDir) Fsyncdir(context.Context, uint32) syscall.Errno {
	d.disk.mu.Lock()
	defer d.disk.mu.Unlock()
	if d.disk.dirFailures > 0 {
		d.disk.dirFailures--
		return syscall.EIO
	}
	d.disk.syncedDirs = append(d.disk.syncedDirs, d.path)
	return 0
}

func mountFlakyDisk(t *testing.T) *flakyDisk {
	disk := &flakyDisk{root: rig.Dir(t), backing: rig.Dir(t)}
	loopback, err := fs.NewLoopbackRoot(disk.backing)
	rig.Must(t, err)
	root := &flakyNode{LoopbackNode: loopback.(*fs.LoopbackNode), disk: disk}
	server, err := fs.Mount(disk.root, root, &fs.Options{MountOptions: fuse.MountOptions{DirectMount: true}})
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, server.Unmount()) })
	return disk
}

func (d *flakyDisk) failNext(dirs, files int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.dirFailures = dirs
	d.fileFailures = files
}

// wantSynced checks the directories that were synced since its last call.
func (d *flakyDisk) wantSynced(t *testing.T, want ...string) {
	t.Helper()
	d.mu.Lock()
	defer d.mu.Unlock()
	slices.Sort(d.syncedDirs)
	if !slices.Equal(d.syncedDirs, want) {
		t.Errorf("%q were synced, want %q", d.syncedDirs, want)
	}
	d.syncedDirs = nil
}

// shuttableGate refuses requests once it is shut, where a pause would hold them.
type shuttableGate struct{ shut atomic.Bool }

func (g *shuttableGate) Wait(context.Context) error {
	if g.shut.Load() {
		return errors.New("the job is paused")
	}
	return nil
}

func TestMountWhoseSyncFailsOnceIsFlushedEvenDuringAPause(t *testing.T) {
	t.Parallel()
	disk := mountFlakyDisk(t)
	gate := &shuttableGate{}
	destination := openDirectory(disk.root, emptySource(), gate)
	put(t, destination, "a/f", "hello")
	gate.shut.Store(true)
	disk.failNext(1, 0)
	rig.Must(t, destination.Flush(t.Context()))
	disk.wantSynced(t, "/", "/a")
}

func TestMountWhoseSyncKeepsFailingIsFlushedInFullByALaterCall(t *testing.T) {
	t.Parallel()
	disk := mountFlakyDisk(t)
	destination := openDirectory(disk.root, emptySource())
	put(t, destination, "a/f", "hello")
	put(t, destination, "b/f", "hello")
	ended, cancel := context.WithCancel(t.Context())
	cancel()

	disk.failNext(1000, 0)
	if err := destination.Flush(t.Context()); !errors.Is(err, syscall.EIO) || entry.CureOf(err) == "" {
		t.Errorf("with every try failing: %v", err)
	}
	disk.failNext(1, 0)
	if err := destination.Flush(ended); !errors.Is(err, syscall.EIO) {
		t.Errorf("with one try, which fails: %v", err)
	}
	disk.wantSynced(t)

	rig.Must(t, destination.Flush(ended))
	disk.wantSynced(t, "/", "/a", "/b")
}

func TestMountIsSyncedForEveryKindOfChange(t *testing.T) {
	t.Parallel()
	disk := mountFlakyDisk(t)
	destination := openDirectory(disk.root+"/new/root", emptySource())
	wantFlushed := func(dirs ...string) {
		t.Helper()
		rig.Must(t, destination.Flush(t.Context()))
		disk.wantSynced(t, dirs...)
	}
	put(t, destination, "a/f", "hello")
	put(t, destination, "a/g", "hello")
	wantFlushed("/", "/new", "/new/root", "/new/root/a")
	wantFlushed()

	rig.Must(t, destination.Delete(t.Context(), "a/g"))
	wantFlushed("/new/root/a")

	folder := targetOf("a/")
	folder.Meta = store.UnknownFolder()
	_, err := destination.Put(t.Context(), folder, bodyOf(""))
	rig.Must(t, err)
	wantFlushed("/new/root/a")

	rig.Must(t, destination.Move(t.Context(), head(t, destination, "a/f"), entry.KeptFolder+"f"))
	wantFlushed("/new/root", "/new/root/.sync-agent", "/new/root/.sync-agent/kept", "/new/root/a")
}

// After a failed sync, the kernel may have dropped the file's unwritten bytes.
func TestMountThatFailsToSyncAFileGetsItsBytesAgain(t *testing.T) {
	t.Parallel()
	disk := mountFlakyDisk(t)
	destination := openDirectory(disk.root, emptySource())
	reads := 0
	body := bodyOf("hello")
	body.Open = func() io.Reader {
		reads++
		return strings.NewReader("hello")
	}
	disk.failNext(0, 1)
	if _, err := destination.Put(t.Context(), targetOf("whole"), body); err != nil || reads != 2 {
		t.Errorf("the body was read %d times: %v", reads, err)
	}

	upload := &entry.Upload{Key: "parts", PartSize: 5}
	id, err := destination.Begin(t.Context(), targetOf("parts"), upload)
	rig.Must(t, err)
	upload.ID = id
	_, err = destination.PutPart(t.Context(), upload, 1, body)
	rig.Must(t, err)
	disk.failNext(0, 1)
	for _, want := range []error{syscall.EIO, store.ErrNoSuchUpload} {
		if _, err := destination.Complete(t.Context(), targetOf("parts"), upload, entry.Checksum{}); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	if names, err := os.ReadDir(disk.backing); err != nil || len(names) != 1 {
		t.Errorf("the disk holds %v, %v", names, err)
	}
}
