package localfs

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// remoteTypes are besides those of FUSE. The FAT kinds are among them for the sake of removable disks.
var remoteTypes = []string{
	"fuse", "fuseblk", "nfs", "nfs4", "cifs", "smb3", "ceph", "9p", "virtiofs", "afs", "autofs",
	"lustre", "gpfs", "beegfs", "gfs2", "ocfs2", "exfat", "vfat",
}

// tableLife is needed because renaming a folder above a mount point gives no signal.
const tableLife = 10 * time.Second

// remoteCache serves all trees, since a process has one mount table.
var remoteCache struct {
	sync.Mutex
	watch *MountWatch
	table remoteTable
	read  time.Time
}

func remotes() remoteTable {
	c := &remoteCache
	c.Lock()
	defer c.Unlock()
	if c.watch == nil {
		watch, err := WatchMounts()
		if err != nil {
			return remoteTable{} // without /proc, every file system passes for local
		}
		c.watch = watch
	}
	expired := len(c.table.byPoint) > 0 && time.Since(c.read) > tableLife
	if c.watch.Changed() || c.read.IsZero() || expired {
		c.read = time.Time{}
		if mounts, err := mountinfo.GetMounts(nil); err == nil {
			c.table = c.table.renewed(mounts)
			c.read = time.Now()
		}
	}
	return c.table
}

// renewed keeps what is known of the mounts that are still there.
func (t remoteTable) renewed(mounts []*mountinfo.Info) remoteTable {
	next := remoteTable{byPoint: map[string]*RemoteMount{}, namesIn: map[string][]string{}}
	for _, info := range mounts {
		point := info.Mountpoint
		delete(next.byPoint, point) // a later mount covers an earlier one
		isRemote := slices.Contains(remoteTypes, info.FSType) || strings.HasPrefix(info.FSType, "fuse.")
		if !isRemote || point == "/" {
			continue
		}
		id := mountKey{id: info.ID, major: info.Major, minor: info.Minor, fsType: info.FSType, source: info.Source, root: info.Root}
		mount := t.byPoint[point]
		if mount == nil || mount.mountKey != id {
			mount = &RemoteMount{point: point, mountKey: id, idle: make(chan *call), awaited: map[*call]struct{}{}}
		}
		next.byPoint[point] = mount
	}
	for point := range next.byPoint {
		dir := filepath.Dir(point)
		next.namesIn[dir] = append(next.namesIn[dir], filepath.Base(point))
	}
	return next
}

// isCachedDir tells whether a mount point is a directory, without a word to its server.
func isCachedDir(dir *os.File, name string) bool {
	var st unix.Statx_t
	flags := unix.AT_SYMLINK_NOFOLLOW | unix.AT_NO_AUTOMOUNT | unix.AT_STATX_DONT_SYNC
	err := unix.Statx(int(dir.Fd()), name, flags, unix.STATX_TYPE, &st)
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) {
		return true // before Linux 4.11; nearly all mount points are
	}
	return err == nil && st.Mode&unix.S_IFMT == unix.S_IFDIR
}

// awaitAnswer returns once the file's server has been heard from. Unlike the wait in close, this one ends with the process.
func awaitAnswer(file *os.File) { _ = unix.Fstatfs(int(file.Fd()), &unix.Statfs_t{}) }
