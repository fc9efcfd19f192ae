package localfs

import (
	"encoding/hex"
	"unsafe"

	"golang.org/x/sys/unix"

	"sync-agent/state/entry"
)

// subvolumeInfo is struct btrfs_ioctl_get_subvol_info_args.
type subvolumeInfo struct {
	_          [288]byte
	flags      uint64
	_          [16]byte
	parentUUID [16]byte
	_          [24]byte
	otransid   uint64 // the transaction that made it
	_          [144]byte
}

const (
	getSubvolumeInfo = 0x81f8943c // BTRFS_IOC_GET_SUBVOL_INFO
	// readOnlySubvolume has both BTRFS_ROOT_SUBVOL_RDONLY, which the kernel gives, and BTRFS_SUBVOL_RDONLY, which its header promises.
	readOnlySubvolume = 1<<0 | 1<<1
	// stubInode is BTRFS_EMPTY_SUBVOL_DIR_OBJECTID: the empty folder that a snapshot has for a nested subvolume.
	stubInode = 2
)

// describeSubvolume adds what only btrfs tells of a volume.
func (d *directory) describeSubvolume(volume *entry.Volume) {
	var st unix.Statfs_t
	if err := unix.Fstatfs(int(d.file.Fd()), &st); err != nil || uint32(st.Type) != unix.BTRFS_SUPER_MAGIC {
		return
	}
	if d.stat.inode == stubInode {
		volume.Hollow = true
		return
	}
	var info subvolumeInfo
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, d.file.Fd(), getSubvolumeInfo, uintptr(unsafe.Pointer(&info)))
	// Linux before 4.18 lacks the call. A snapshot that can be written may have become another tree.
	if errno == 0 && info.flags&readOnlySubvolume != 0 && info.parentUUID != [16]byte{} {
		volume.Lineage = entry.Lineage{Origin: hex.EncodeToString(info.parentUUID[:]), Generation: int64(info.otransid)}
	}
}
