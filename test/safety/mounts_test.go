package safety

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"

	"sync-agent/test/rig"
	"sync-agent/test/rig/child"
)

// mountLoopback shows the backing tree at dir, through the file system that wrap returns. The kernel caches
// no names or attributes, so a change to the backing tree shows at once.
func mountLoopback(t *testing.T, backing *rig.Tree, dir string, wrap func(fuse.RawFileSystem) fuse.RawFileSystem) {
	t.Helper()
	root, err := fs.NewLoopbackRoot(backing.Root)
	rig.Must(t, err)
	// With passthrough, the kernel would read the backing files itself.
	options := fuse.MountOptions{DirectMount: true, DisabledCapabilities: fuse.CAP_PASSTHROUGH}
	server, err := fuse.NewServer(wrap(fs.NewNodeFS(root, &fs.Options{MountOptions: options})), dir, &options)
	rig.Must(t, err)
	go server.Serve()
	rig.Must(t, server.WaitMount())
	t.Cleanup(func() { rig.Must(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
}

// mountExFAT puts an empty exFAT file system at dir.
func mountExFAT(t testing.TB, dir string) {
	t.Helper()
	image := filepath.Join(t.TempDir(), "image")
	rig.Exec(t, "truncate", "--size=16M", image)
	rig.Exec(t, "mkfs.exfat", image)
	device := strings.TrimSpace(rig.Exec(t, "losetup", "--find", "--show", image))
	defer rig.Exec(t, "losetup", "--detach", device) // The kernel puts this off until the device's last user has gone.

	// Only -d keeps the server in the foreground, where it cannot outlive the tests.
	server, err := child.Start(exec.Command("mount.exfat-fuse", "-d", device, dir))
	rig.Must(t, err)
	t.Cleanup(server.Kill)
	rig.Eventually(t, "exFAT is mounted", func() bool {
		if server.Exited() {
			t.Fatalf("mount.exfat-fuse: %v", server.Wait())
		}
		mounts, err := os.ReadFile("/proc/self/mounts")
		rig.Must(t, err)
		return strings.Contains(string(mounts), " "+dir+" ")
	})
	t.Cleanup(func() { rig.Must(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
}
