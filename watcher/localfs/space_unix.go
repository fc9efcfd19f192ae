//go:build unix

package localfs

import (
	"os"

	"golang.org/x/sys/unix"
)

func spaceOf(dir *os.File) (Space, error) {
	var st unix.Statfs_t
	if err := unix.Fstatfs(int(dir.Fd()), &st); err != nil {
		return Space{}, err
	}
	blocks := st.Bavail
	if os.Geteuid() == 0 {
		blocks = st.Bfree // root may use the reserve
	}
	block := uint64(st.Bsize)
	return Space{Free: int64(blocks * block), Total: int64(st.Blocks * block)}, nil
}

func usageOf(file *os.File) (Usage, error) {
	var st unix.Stat_t
	err := unix.Fstat(int(file.Fd()), &st)
	return Usage{Device: uint64(st.Dev), Bytes: st.Blocks * 512}, err //nolint:unconvert // macOS has another type
}
