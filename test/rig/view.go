package rig

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// View is a file system that an agent serves.
type View struct {
	Root    string
	Process *Process

	t testing.TB
}

// MountPoint returns a path that is unmounted when the test ends, whatever became of its agent.
func MountPoint(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(Dir(t), "the view")
	t.Cleanup(func() { _ = unix.Unmount(dir, unix.MNT_DETACH) })
	return dir
}

// Mount runs agent mount on a new mount point, and returns once it is mounted.
func (a *Agent) Mount(args ...string) View {
	a.t.Helper()
	return a.MountAt(MountPoint(a.t), args...)
}

// MountAt is Mount for a given mount point.
func (a *Agent) MountAt(dir string, args ...string) View {
	a.t.Helper()
	return a.Start(slices.Concat([]string{"mount"}, args, []string{dir})...).AwaitView(dir)
}

// AwaitView waits until the process has mounted its view on dir.
func (p *Process) AwaitView(dir string) View {
	p.t.Helper()
	p.AwaitOutput("msg=mounted")
	return View{Root: dir, Process: p, t: p.t}
}

// Path returns the full path of a name in the view.
func (v View) Path(name string) string { return filepath.Join(v.Root, name) }

// Holds reports whether the file reads as that content just now.
func (v View) Holds(name, content string) bool {
	got, err := os.ReadFile(v.Path(name))
	return err == nil && string(got) == content
}

// WantFiles fails the test unless the view has these files and links, and no others.
func (v View) WantFiles(want Files) {
	v.t.Helper()
	TreeAt(v.t, v.Root).WantFiles(want)
}

func (v View) WantReadError(name string, want syscall.Errno) {
	v.t.Helper()
	if _, err := os.ReadFile(v.Path(name)); !errors.Is(err, want) {
		v.t.Errorf("reading %s: got %v, want %v", name, err, want)
	}
}

// Xattr returns an extended attribute of a name, or "" if it has none.
func (v View) Xattr(name, attribute string) string {
	value := make([]byte, KiB)
	size, err := unix.Getxattr(v.Path(name), attribute, value)
	if err != nil {
		return ""
	}
	return string(value[:size])
}
