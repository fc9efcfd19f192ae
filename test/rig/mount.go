package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// Nobody is the user and group of an unprivileged agent.
const Nobody = 65534

// Tmpfs mounts an empty filesystem of the given size on dir, until unmount is called or the test ends.
func Tmpfs(t testing.TB, dir string, size int) (unmount func()) {
	t.Helper()
	return mount(t, "tmpfs", dir, "tmpfs", 0, fmt.Sprintf("size=%d,mode=0755", size))
}

// ReadOnlyTmpfs mounts on dir a file system that takes no write, not even root's.
func ReadOnlyTmpfs(t testing.TB, dir string) {
	t.Helper()
	mount(t, "tmpfs", dir, "tmpfs", syscall.MS_RDONLY, "")
}

// ExFAT mounts an empty exFAT on dir until the test ends, and returns dir. It ignores the case
// of names, and has no links, owners or modes.
func ExFAT(t testing.TB, dir string) string {
	t.Helper()
	ExFATDisk(t)(dir)
	return dir
}

// ExFATDisk makes an empty exFAT in a file, and returns a function that mounts it as Bind does.
func ExFATDisk(t testing.TB) (mountAt func(dir string) (unmount func())) {
	t.Helper()
	image := filepath.Join(t.TempDir(), "image")
	Exec(t, "truncate", "--size=64M", image)
	Exec(t, "mkfs.exfat", image)
	return func(dir string) func() {
		Exec(t, "mount", "-t", "exfat-fuse", "-o", "loop", image, dir)
		return unmounter(t, dir)
	}
}

// Bind makes source appear at dir, until unmount is called or the test ends.
func Bind(t testing.TB, source, dir string) (unmount func()) {
	t.Helper()
	return mount(t, source, dir, "", syscall.MS_BIND, "")
}

// XFS makes an empty file system in a file, and returns a function that mounts it as Bind does.
func XFS(t testing.TB) (mountAt func(dir string) (unmount func())) {
	t.Helper()
	image := filepath.Join(t.TempDir(), "image")
	run := func(program string, args ...string) {
		if output, err := exec.Command(program, args...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v: %s", program, err, output)
		}
	}
	run("mkfs.xfs", "-q", "-d", "file,size=300m,name="+image)
	return func(dir string) func() {
		run("mount", "-o", "loop", image, dir)
		return unmounter(t, dir)
	}
}

// Btrfs mounts an empty btrfs until the test ends, and returns its top.
func Btrfs(t testing.TB) string {
	t.Helper()
	image := filepath.Join(t.TempDir(), "image")
	dir := Dir(t)
	Exec(t, "truncate", "--size=256M", image)
	Exec(t, "mkfs.btrfs", "--quiet", image)
	Exec(t, "mount", "-o", "loop", image, dir)
	unmounter(t, dir)
	return dir
}

func mount(t testing.TB, source, dir, fsType string, flags uintptr, options string) func() {
	t.Helper()
	Must(t, os.MkdirAll(dir, 0o755))
	if err := syscall.Mount(source, dir, fsType, flags, options); err != nil {
		t.Fatalf("mount %s on %s (this needs root, or user namespaces): %v", source, dir, err)
	}
	return unmounter(t, dir)
}

func unmounter(t testing.TB, dir string) func() {
	unmount := sync.OnceFunc(func() {
		if err := syscall.Unmount(dir, syscall.MNT_DETACH); err != nil {
			t.Errorf("unmount %s: %v", dir, err)
		}
	})
	t.Cleanup(unmount)
	return unmount
}

// privateMounts gives a process its own mounts. Any user but root becomes root of a user namespace for that.
func privateMounts() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{}
	if os.Getuid() != 0 {
		attr = appearAs(0)
	}
	attr.Unshareflags = syscall.CLONE_NEWNS
	return attr
}

// appearAs starts a process in a user namespace in which our own user and group have the given id.
func appearAs(id int) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: id, HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: id, HostID: os.Getgid(), Size: 1}},
	}
}

// unprivileged starts a process that file permissions apply to.
func unprivileged() *syscall.SysProcAttr {
	switch {
	case canSwitchUser():
		return &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: Nobody, Gid: Nobody}}
	case os.Getuid() == 0:
		return appearAs(Nobody)
	default:
		return nil
	}
}

// canSwitchUser is false for the root of a namespace that has only that one user.
func canSwitchUser() bool {
	users, err := os.ReadFile("/proc/self/uid_map")
	return err == nil && os.Getuid() == 0 && !strings.HasSuffix(string(users), " 1\n")
}
