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
	// Linux before 5.6 lacks the call, and older container profiles forbid it. It takes no path past PATH_MAX.
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.ENAMETOOLONG) || errors.Is(err, unix.EPERM) && why != forReading {
		return openStepwise(abs, why)
	}
	return fd, err
}

// isMountRoot also sees bind mounts, which keep their parent's device number.
func isMountRoot(dir *os.File) bool {
	var st unix.Statx_t
	err := unix.Statx(int(dir.Fd()), "", unix.AT_EMPTY_PATH|unix.AT_STATX_DONT_SYNC, 0, &st)
	return err == nil && st.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0
}

func fileSystemOf(dir *os.File) (entry.Volume, error) {
	var st unix.Statfs_t
	if err := unix.Fstatfs(int(dir.Fd()), &st); err != nil {
		return entry.Volume{}, describe("identify the file system", err)
	}
	magic := uint32(st.Type)
	volume := entry.Volume{FileSystem: fmt.Sprintf("%x-%08x%08x", magic, uint32(st.Fsid.Val[0]), uint32(st.Fsid.Val[1]))}
	const gpfs, lustre, gfs2 = 0x47504653, 0x0bd00bd0, 0x01161970
	switch magic {
	case unix.NFS_SUPER_MAGIC, unix.SMB_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC,
		unix.FUSE_SUPER_MAGIC, unix.CEPH_SUPER_MAGIC, unix.V9FS_MAGIC, unix.AFS_FS_MAGIC,
		unix.OCFS2_SUPER_MAGIC, gpfs, lustre, gfs2:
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
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), getGeometry, uintptr(unsafe.Pointer(&geometry))); errno != 0 {
		return nil, errno
	}
	return geometry[64:80], nil
}
