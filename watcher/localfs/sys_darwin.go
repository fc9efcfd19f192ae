package localfs

import (
	"os"

	"golang.org/x/sys/unix"

	"sync-agent/state/entry"
)

const (
	lookupOnly   = 0
	noAccessTime = 0
	noSuchXattr  = unix.ENOATTR
)

func openNoLinks(abs string, why purpose) (int, error) { return openStepwise(abs, why) }

// isMountRoot leaves it to the device numbers: there are no bind mounts here.
func isMountRoot(*os.File) (bool, error) { return false, nil }

func revalidate(*os.File) {}

func fileSystemOf(dir *os.File) (entry.Volume, error) {
	var st unix.Statfs_t
	if err := unix.Fstatfs(int(dir.Fd()), &st); err != nil {
		return entry.Volume{}, describe("identify the file system", err)
	}
	// The fsid changes from one mount to the next; the type and the place do not.
	name := unix.ByteSliceToString(st.Fstypename[:]) + "-" + unix.ByteSliceToString(st.Mntonname[:])
	return entry.Volume{FileSystem: name, Silent: st.Flags&unix.MNT_LOCAL == 0}, nil
}
