package localfs

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// MountWatch tells when a file system is mounted or unmounted.
type MountWatch struct{ table int }

func WatchMounts() (*MountWatch, error) {
	// Not an os.File, since the runtime's poller would use up the signal.
	table, err := unix.Open("/proc/self/mountinfo", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return &MountWatch{table: table}, nil
}

// Changed reports, without waiting, whether the mounts may have changed since it was last called.
func (w *MountWatch) Changed() bool {
	ready, err := unix.Poll([]unix.PollFd{{Fd: int32(w.table), Events: unix.POLLPRI}}, 0)
	return ready > 0 || err != nil
}

func (w *MountWatch) Close() error { return unix.Close(w.table) }

// isMountRoot also sees bind mounts, which keep their parent's device number.
func isMountRoot(dir *os.File) (bool, error) {
	var st unix.Statx_t
	err := unix.Statx(int(dir.Fd()), "", unix.AT_EMPTY_PATH|unix.AT_STATX_DONT_SYNC, 0, &st)
	if err == nil && st.Attributes_mask&unix.STATX_ATTR_MOUNT_ROOT != 0 {
		return st.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0, nil
	}
	// Linux before 5.8 does not say, and older container profiles forbid the call.
	mounted, err := isInMountTable(dir)
	if err != nil {
		// Only the text goes on: a file missing from /proc must not pass for the directory being gone.
		return false, describe("read the mount table", errors.New(err.Error()))
	}
	return mounted, nil
}

// isInMountTable goes by the directory's last name, which cannot change while something is
// mounted on it. The rest of a path in the table can: renaming a folder above gives no signal.
func isInMountTable(dir *os.File) (bool, error) {
	abs := dir.Name()
	namesakes, err := mountPoints.named(filepath.Base(abs))
	if err != nil || len(namesakes) == 0 {
		return false, err
	}
	parent, err := openPlain(filepath.Dir(abs), forLookup)
	if err != nil {
		return false, err
	}
	defer parent.Close()
	own, ownErr := mountID(dir)
	parents, parentErr := mountID(parent)
	if err := errors.Join(ownErr, parentErr); err != nil {
		return false, err
	}
	if own == "" || abs == "/" {
		return slices.Contains(namesakes, abs), nil
	}
	return own != parents, nil
}

// mountID names the mount that an open file is on. It is empty before Linux 3.15.
func mountID(file *os.File) (string, error) {
	info, err := os.ReadFile(fmt.Sprintf("/proc/self/fdinfo/%d", file.Fd()))
	_, rest, _ := bytes.Cut(info, []byte("mnt_id:"))
	id, _, _ := bytes.Cut(rest, []byte("\n"))
	return string(id), err
}

// mountPoints serves all trees, since a process has one mount table.
var mountPoints mountPointCache

// mountPointCache reads the mount table only when the kernel has signalled a change.
type mountPointCache struct {
	mu     sync.Mutex
	watch  *MountWatch
	byName map[string][]string // nil if the table must be read
}

// named returns the mount points with that last name.
func (c *mountPointCache) named(name string) ([]string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.watch == nil {
		watch, err := WatchMounts()
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil // without /proc, only device numbers can tell
		}
		if err != nil {
			return nil, err
		}
		c.watch = watch
	}
	if c.watch.Changed() || c.byName == nil {
		if err := c.reload(); err != nil {
			return nil, err
		}
	}
	return c.byName[name], nil
}

// reload reads again if the table changed meanwhile, since old kernels then skip lines.
// If it never holds still, a mount is missed only if every reading skipped it.
func (c *mountPointCache) reload() error {
	const mostReadings = 5
	c.byName = nil
	byName := map[string][]string{}
	for reading := 1; ; reading++ {
		mounts, err := mountinfo.GetMounts(nil)
		if err != nil {
			return err
		}
		for _, mount := range mounts {
			name := filepath.Base(mount.Mountpoint)
			byName[name] = append(byName[name], mount.Mountpoint)
		}
		// After the last reading, the signal is left for the next caller.
		if reading == mostReadings || !c.watch.Changed() {
			break
		}
	}
	c.byName = byName
	return nil
}
