package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"

	"sync-agent/test/rig/child"
)

// A FUSE server treats files and folders with these names in their own ways.
const (
	// HangsOnce has the server stop itself, the first time that the file is opened or the folder listed.
	HangsOnce = "hangs-once"
	// UnlistedXattrs fails to list its extended attributes.
	UnlistedXattrs = "unlisted-xattrs"
	// UnreadXattrs lists its extended attributes, and fails to read any.
	UnreadXattrs = "unread-xattrs"
)

const fuseVariable = "TEST_RIG_FUSE"

// FUSE is a mount whose server is a process that can be stopped. Like bindfs
// without use_ino, it gives the files new inode numbers at each mount.
type FUSE struct {
	t       testing.TB
	server  *child.Process
	Unmount func()
}

// MountFUSE shows backing at dir until the test ends.
func MountFUSE(t testing.TB, backing, dir string) *FUSE {
	t.Helper()
	Must(t, os.MkdirAll(dir, 0o755))
	var output child.Output
	cmd := exec.Command("/proc/self/exe", backing, dir)
	cmd.Env = append(os.Environ(), fuseVariable+"=1")
	cmd.Stdout = &output
	cmd.Stderr = &output
	server, err := child.Start(cmd)
	Must(t, err)
	f := &FUSE{t: t, server: server}
	f.Unmount = sync.OnceFunc(func() {
		f.Resume()
		_ = syscall.Unmount(dir, syscall.MNT_DETACH) // it fails only if the mount did
		server.Kill()
	})
	t.Cleanup(f.Unmount)
	Eventually(t, "the FUSE server has started", func() bool { return output.String() != "" })
	WantEqual(t, "the FUSE server's output", output.String(), "mounted\n")
	return f
}

// Hang returns once the server has stopped.
func (f *FUSE) Hang() {
	f.t.Helper()
	f.server.Signal(syscall.SIGSTOP)
	f.AwaitHung()
}

func (f *FUSE) AwaitHung() {
	f.t.Helper()
	Eventually(f.t, "the FUSE server has stopped", func() bool {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", f.server.PID()))
		for _, thread := range threads {
			if stat, _ := os.ReadFile(thread); !strings.Contains(string(stat), ") T ") {
				return false
			}
		}
		return true
	})
}

func (f *FUSE) Resume() { f.server.Signal(syscall.SIGCONT) }

// serveFUSE is the server's process.
func serveFUSE(backing, dir string) error {
	root := &faultyNode{&fs.LoopbackNode{RootData: &fs.LoopbackRoot{Path: backing, Dev: uint64(os.Getpid())}}}
	options := fuse.MountOptions{DirectMountStrict: true, FsName: backing}
	server, err := fs.Mount(dir, root, &fs.Options{MountOptions: options})
	if err != nil {
		return err
	}
	fmt.Println("mounted")
	server.Wait()
	return nil
}

type faultyNode struct{ *fs.LoopbackNode }

func (n *faultyNode) WrapChild(_ context.Context, child fs.InodeEmbedder) fs.InodeEmbedder {
	return &faultyNode{child.(*fs.LoopbackNode)}
}

func (n *faultyNode) isNamed(name string) bool { return filepath.Base(n.Path(nil)) == name }

var hasHung atomic.Bool

func (n *faultyNode) hangIfAsked() {
	if n.isNamed(HangsOnce) && !hasHung.Swap(true) {
		runtime.LockOSThread() // so that this very thread stops before it answers
		defer runtime.UnlockOSThread()
		_ = syscall.Tgkill(os.Getpid(), syscall.Gettid(), syscall.SIGSTOP)
	}
}

func (n *faultyNode) Open(ctx context.Context, flags uint32) (fs.FileHandle, uint32, syscall.Errno) {
	n.hangIfAsked()
	file, _, errno := n.LoopbackNode.Open(ctx, flags)
	if errno != 0 {
		return nil, 0, errno
	}
	return servedFile{file.(*fs.LoopbackFile)}, fuse.FOPEN_DIRECT_IO, 0
}

// servedFile has every read go through the server.
type servedFile struct{ *fs.LoopbackFile }

func (servedFile) PassthroughFd() (int, bool) { return 0, false }

func (n *faultyNode) OpendirHandle(ctx context.Context, flags uint32) (fs.FileHandle, uint32, syscall.Errno) {
	n.hangIfAsked()
	return n.LoopbackNode.OpendirHandle(ctx, flags)
}

func (n *faultyNode) Listxattr(ctx context.Context, into []byte) (uint32, syscall.Errno) {
	if n.isNamed(UnlistedXattrs) {
		return 0, syscall.EIO
	}
	return n.LoopbackNode.Listxattr(ctx, into)
}

func (n *faultyNode) Getxattr(ctx context.Context, name string, into []byte) (uint32, syscall.Errno) {
	if n.isNamed(UnreadXattrs) {
		return 0, syscall.EACCES
	}
	return n.LoopbackNode.Getxattr(ctx, name, into)
}
