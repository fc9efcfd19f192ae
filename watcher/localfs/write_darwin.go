package localfs

import (
	"os"

	"golang.org/x/sys/unix"
)

func renameExclusive(dirFD int, from, to string) error {
	return unix.RenameatxNp(dirFD, from, dirFD, to, unix.RENAME_EXCL)
}

func startWriteback(*os.File, int64, int64) {}
