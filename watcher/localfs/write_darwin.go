package localfs

import "golang.org/x/sys/unix"

func renameExclusive(fromDir int, from string, toDir int, to string) error {
	return unix.RenameatxNp(fromDir, from, toDir, to, unix.RENAME_EXCL)
}

const linkItself = unix.O_SYMLINK | unix.O_NONBLOCK

func chownLink(fd, uid, gid int) error { return unix.Fchown(fd, uid, gid) }
