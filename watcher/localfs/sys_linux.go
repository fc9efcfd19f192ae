package localfs

import (
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"sync-agent/state/entry"
)

const (
	lookupOnly   = unix.O_PATH
	noAccessTime = unix.O_NOATIME
	noSuchXattr  = unix.ENODATA
)

func openNoLinks(abs string, why purpose) (int, error) {
	fd, err := unix.Openat2(unix.AT_FDCWD, abs, &unix.OpenHow{Flags: uint64(why), Resolve: unix.RESOLVE_NO_SYMLINKS})
	// Linux before 5.6 lacks the call, and older container profiles forbid it. For a file
	// that is opened for reading, EPERM more likely refuses O_NOATIME.
	unavailable := errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) && why != forReading
	// One call takes no path past PATH_MAX.
	if unavailable || errors.Is(err, unix.ENAMETOOLONG) {
		return openStepwise(abs, why)
	}
	return fd, err
}

// revalidate has the kernel ask a FUSE or network file system for an open file's attributes anew.
func revalidate(file *os.File) {
	// Before Linux 4.11 there is no such call, and the cache has to do.
	_ = unix.Statx(int(file.Fd()), "", unix.AT_EMPTY_PATH|unix.AT_STATX_FORCE_SYNC, unix.STATX_BASIC_STATS, &unix.Statx_t{})
}

// The magic numbers of cluster file systems that package unix lacks.
const (
	gpfsMagic   = 0x47504653
	lustreMagic = 0x0bd00bd0
	gfs2Magic   = 0x01161970
)

func fileSystemOf(dir *os.File) (entry.Volume, error) {
	var st unix.Statfs_t
	if err := unix.Fstatfs(int(dir.Fd()), &st); err != nil {
		return entry.Volume{}, describe("identify the file system", err)
	}
	magic := uint32(st.Type)
	volume := entry.Volume{FileSystem: fmt.Sprintf("%x-%08x%08x", magic, uint32(st.Fsid.Val[0]), uint32(st.Fsid.Val[1]))}
	switch magic {
	case unix.NFS_SUPER_MAGIC, unix.SMB_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC,
		unix.FUSE_SUPER_MAGIC, unix.CEPH_SUPER_MAGIC, unix.V9FS_MAGIC, unix.AFS_FS_MAGIC,
		unix.OCFS2_SUPER_MAGIC, gpfsMagic, lustreMagic, gfs2Magic:
		volume.Silent = true
	case unix.XFS_SUPER_MAGIC:
		if uuid, err := xfsUUID(dir); err == nil {
			volume.FileSystem = fmt.Sprintf("%x-%x", magic, uuid)
		}
	}
	return volume, nil
}

// xfsUUID stands in for XFS's f_fsid, which is the device's number: that can change
// at a reboot, and another disk can get it.
func xfsUUID(dir *os.File) ([]byte, error) {
	fd, err := unix.Openat(int(dir.Fd()), ".", int(forListing), 0) // dir may be open for lookups only
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	const getGeometry = 0x8070587c // XFS_IOC_FSGEOMETRY_V4
	var geometry [112]byte
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), getGeometry, uintptr(unsafe.Pointer(&geometry)))
	if errno != 0 {
		return nil, errno
	}
	return geometry[64:80], nil // the field uuid of struct xfs_fsop_geom_v4
}
