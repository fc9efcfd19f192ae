package localfs

import (
	"os"

	"golang.org/x/sys/unix"
)

func renameExclusive(fromDir int, from string, toDir int, to string) error {
	return unix.Renameat2(fromDir, from, toDir, to, unix.RENAME_NOREPLACE)
}

const linkItself = unix.O_PATH | unix.O_NOFOLLOW

func chownLink(fd, uid, gid int) error { return unix.Fchownat(fd, "", uid, gid, unix.AT_EMPTY_PATH) }

func punchHole(file *os.File, offset, size int64) bool {
	return unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, size) == nil
}

func writeBack(file *os.File, offset, size int64) error {
	return unix.SyncFileRange(int(file.Fd()), offset, size, unix.SYNC_FILE_RANGE_WRITE_AND_WAIT)
}

// syncFileSystem is only for local ones: a network or FUSE file system may not pass it on.
func syncFileSystem(file *os.File) bool {
	volume, err := fileSystemOf(file)
	return err == nil && !volume.Silent && unix.Syncfs(int(file.Fd())) == nil
}

// writeError is needed because syncfs tells of failed writes only since Linux 5.8.
func writeError(file *os.File) error {
	return unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WAIT_BEFORE)
}
