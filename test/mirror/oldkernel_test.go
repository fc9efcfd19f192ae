package mirror

import (
	"os"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"sync-agent/state/entry"
	"sync-agent/test/rig"
	"sync-agent/watcher/filter"
	"sync-agent/watcher/localfs"
)

// withoutStatx runs a function, and the processes that it starts, as on a kernel that has no
// statx call. Before Linux 5.8, that call does not say whether a directory is the top of a mount.
func withoutStatx(t *testing.T, run func()) {
	t.Helper()
	program := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // load the call's number
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_STATX, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	done := make(chan error)
	go func() {
		// The filter binds this thread alone. The thread stays locked, so it ends with the goroutine.
		runtime.LockOSThread()
		err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
		if err == nil {
			header := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
			_, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER,
				uintptr(unsafe.Pointer(&header)))
			if errno != 0 {
				err = errno
			}
		}
		if err == nil {
			run()
		}
		done <- err
	}()
	rig.Must(t, <-done)
}

func TestAnUnmountedBindMountIsNotEmptiedOnAnOldKernel(t *testing.T) {
	t.Parallel()
	j := rig.NewMirrorJob(t, rig.Files{"a": "1", "b": "2"})
	unmount := rig.Bind(t, rig.NewTree(t, rig.Files{"f": "3"}).Root, j.Source.Path("mnt"))
	stored := j.Source.Files()
	sync := func() (output []byte, err error) {
		cmd := j.Agent.Command(j.OnceArgs()...)
		withoutStatx(t, func() { output, err = cmd.CombinedOutput() })
		return output, err
	}
	if output, err := sync(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}

	unmount()
	if output, err := sync(); err == nil || !strings.Contains(string(output), "is not mounted") {
		t.Errorf("after the unmount: %v: %s", err, output)
	}
	j.Bucket.WantFiles(rig.Prefix, stored)
}

func TestBindMountsAreFollowedAsTheyComeAndGoOnAnOldKernel(t *testing.T) {
	t.Parallel()
	source := rig.NewTree(t, rig.Files{"a/my mount/": "", "b/my mount/": ""})
	tree := localfs.New(localfs.Options{Root: source.Root, Filter: &filter.Filter{}})
	wantMounted := func(when string, want map[entry.Path]bool) {
		t.Helper()
		withoutStatx(t, func() {
			for dir, mounted := range want {
				if volume, err := tree.Volume(dir); err != nil || volume.Mounted != mounted {
					t.Errorf("%s, %s is on %+v, %v", when, dir, volume, err)
				}
			}
		})
	}
	wantMounted("at first", map[entry.Path]bool{entry.Root: false, "a/my mount/": false})

	unmount := rig.Bind(t, rig.Dir(t), source.Path("a/my mount"))
	wantMounted("after a mount", map[entry.Path]bool{"a/": false, "a/my mount/": true, "b/my mount/": false})

	// The kernel changes the table's paths without a signal.
	source.Swap("a", "b")
	wantMounted("after a rename", map[entry.Path]bool{"a/my mount/": false, "b/my mount/": true})
	source.Swap("a", "b")

	cover := rig.Dir(t)
	rig.Must(t, os.Mkdir(cover+"/my mount", 0o755))
	uncover := rig.Bind(t, cover, source.Path("a"))
	wantMounted("under another mount", map[entry.Path]bool{"a/": true, "a/my mount/": false})
	uncover()

	unmount()
	wantMounted("after the unmount", map[entry.Path]bool{"a/": false, "a/my mount/": false})
}
