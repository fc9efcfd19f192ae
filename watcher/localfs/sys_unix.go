//go:build unix

package localfs

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"sync-agent/state/entry"
)

// purpose is the flags with which something is opened.
type purpose int

const (
	forListing purpose = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC
	// O_NONBLOCK, so that a pipe swapped in after the look cannot hang the open.
	forReading purpose = unix.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC | noAccessTime
	forLookup          = forListing | lookupOnly
)

// uninterrupted repeats a call that a signal cut short, as happens on FUSE and SMB.
func uninterrupted[T any](call func() (T, error)) (T, error) {
	for {
		result, err := call()
		if !errors.Is(err, unix.EINTR) {
			return result, err
		}
	}
}

// openPlain opens by an absolute path, in which no part may be a link.
func openPlain(abs string, why purpose) (*os.File, error) {
	fd, err := uninterrupted(func() (int, error) { return openNoLinks(abs, why) })
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), abs), nil
}

// openStepwise is openNoLinks where the kernel cannot do it in one call.
func openStepwise(abs string, why purpose) (int, error) {
	fd, err := unix.Open("/", int(forLookup), 0)
	if err != nil {
		return -1, err
	}
	defer func() { unix.Close(fd) }()
	dir, last := filepath.Split(abs)
	for name := range strings.FieldsFuncSeq(dir, func(r rune) bool { return r == '/' }) {
		next, err := unix.Openat(fd, name, int(forLookup), 0)
		if err != nil {
			return -1, err
		}
		unix.Close(fd)
		fd = next
	}
	return unix.Openat(fd, cmp.Or(last, "."), int(why), 0)
}

// leaseTimeout is how long the holder of a lease, such as Samba or the NFS server, gets to
// hand it back. Because of O_NONBLOCK, the kernel asks the holder but does not wait for it.
const (
	leaseTimeout = 5 * time.Second
	leasePoll    = 10 * time.Millisecond
)

var errLeased = entry.Refusal("another program holds a lease on it",
	"run again: the system takes it back within fs.lease-break-time")

func openAt(dir *os.File, name string) (*os.File, error) {
	open := func() (int, error) {
		fd, err := unix.Openat(int(dir.Fd()), name, int(forReading), 0)
		if errors.Is(err, unix.EPERM) { // only the owner may leave the access time alone
			return unix.Openat(int(dir.Fd()), name, int(forReading&^noAccessTime), 0)
		}
		return fd, err
	}
	fd, err := uninterrupted(open)
	for waited := time.Duration(0); errors.Is(err, unix.EWOULDBLOCK); waited += leasePoll {
		if waited >= leaseTimeout {
			return nil, errLeased
		}
		time.Sleep(leasePoll)
		fd, err = uninterrupted(open)
	}
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}

func statAt(dir *os.File, name string) (stat, error) {
	return uninterrupted(func() (stat, error) {
		var st unix.Stat_t
		err := unix.Fstatat(int(dir.Fd()), name, &st, unix.AT_SYMLINK_NOFOLLOW)
		return fromUnix(&st), err
	})
}

// statPath passes through no link.
func statPath(abs string) (stat, error) {
	dir, err := openPlain(filepath.Dir(abs), forLookup)
	if err != nil {
		return stat{}, err
	}
	defer dir.Close()
	return statAt(dir, filepath.Base(abs))
}

func statOf(file *os.File) (stat, error) {
	return uninterrupted(func() (stat, error) {
		var st unix.Stat_t
		err := unix.Fstat(int(file.Fd()), &st)
		return fromUnix(&st), err
	})
}

//nolint:unconvert // the fields' types differ between systems
func fromUnix(st *unix.Stat_t) stat {
	return stat{
		mode: uint32(st.Mode), uid: st.Uid, gid: st.Gid, size: st.Size,
		modTime:    entry.Time{Sec: int64(st.Mtim.Sec), Nsec: int32(st.Mtim.Nsec)},
		changeTime: entry.Time{Sec: int64(st.Ctim.Sec), Nsec: int32(st.Ctim.Nsec)},
		device:     uint64(st.Dev), inode: st.Ino, links: uint64(st.Nlink),
	}
}

func readlinkAt(dir *os.File, name string) (string, error) {
	target := make([]byte, unix.PathMax)
	n, err := uninterrupted(func() (int, error) { return unix.Readlinkat(int(dir.Fd()), name, target) })
	if errors.Is(err, unix.EINVAL) {
		return "", entry.ErrAbsent // it is no longer a link, and the change has its own event
	}
	if err != nil {
		return "", err
	}
	return string(target[:n]), nil
}

// isAbsent includes a link or a file standing where a directory of the path was.
func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}
