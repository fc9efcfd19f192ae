package localfs

import (
	"os"

	"golang.org/x/sys/unix"
)

func renameExclusive(dirFD int, from, to string) error {
	return unix.RenameatxNp(dirFD, from, dirFD, to, unix.RENAME_EXCL)
}

func startWriteback(*os.File, int64, int64) {}

func syncFileSystem(*os.File) bool { return false }

func writeError(*os.File) error { return nil }
