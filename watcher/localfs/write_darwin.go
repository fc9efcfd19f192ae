package localfs

import (
	"os"

	"golang.org/x/sys/unix"
)

func renameExclusive(dirFD int, from, to string) error {
	return unix.RenameatxNp(dirFD, from, dirFD, to, unix.RENAME_EXCL)
}

const linkItself = unix.O_SYMLINK | unix.O_NONBLOCK

func chownLink(fd, uid, gid int) error { return unix.Fchown(fd, uid, gid) }

func startWriteback(*os.File, int64, int64) {}

func syncFileSystem(*os.File) bool { return false }

func writeError(*os.File) error { return nil }
