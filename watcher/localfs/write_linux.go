package localfs

import (
	"os"

	"golang.org/x/sys/unix"
)

func renameExclusive(dirFD int, from, to string) error {
	return unix.Renameat2(dirFD, from, dirFD, to, unix.RENAME_NOREPLACE)
}

func startWriteback(file *os.File, offset, size int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, size, unix.SYNC_FILE_RANGE_WRITE) // only a head start
}
