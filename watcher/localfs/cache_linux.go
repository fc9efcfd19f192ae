package localfs

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// isCold reports whether none of a few spots of the file are in the page cache.
func isCold(file *os.File, size int64) bool {
	step := max(size/16, 1<<20)
	probe := [][]byte{{0}}
	for offset := int64(0); offset < size; offset += step {
		if _, err := unix.Preadv2(int(file.Fd()), probe, offset, unix.RWF_NOWAIT); !errors.Is(err, unix.EAGAIN) {
			return false
		}
	}
	return size > 0
}

func uncache(file *os.File, offset, size int64) {
	_ = unix.Fadvise(int(file.Fd()), offset, size, unix.FADV_DONTNEED) // only advice
}
