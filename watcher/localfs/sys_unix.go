//go:build unix

package localfs

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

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
		if result, err := call(); !errors.Is(err, unix.EINTR) {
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

// openStepwise is openNoLinks for kernels that cannot do it in one call.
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

func openAt(dir *os.File, name string) (*os.File, error) {
	fd, err := uninterrupted(func() (int, error) {
		fd, err := unix.Openat(int(dir.Fd()), name, int(forReading), 0)
		if errors.Is(err, unix.EPERM) { // only the owner may leave the access time alone
			return unix.Openat(int(dir.Fd()), name, int(forReading&^noAccessTime), 0)
		}
		return fd, err
	})
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}

func statAt(dir *os.File, name string) (stat, error) {
	return fstatat(int(dir.Fd()), name)
}

func statPath(abs string) (stat, error) { return fstatat(unix.AT_FDCWD, abs) }

func fstatat(dirFD int, name string) (stat, error) {
	return uninterrupted(func() (stat, error) {
		var st unix.Stat_t
		err := unix.Fstatat(dirFD, name, &st, unix.AT_SYMLINK_NOFOLLOW)
		return fromUnix(&st), err
	})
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
		return "", entry.ErrAbsent // no longer a link; that change brings it back here
	} else if err != nil {
		return "", err
	}
	return string(target[:n]), nil
}

// isAbsent includes a link or a file standing where a directory of the path was.
func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}

func xattrsOf(file *os.File) (entry.Xattrs, error) {
	fd := int(file.Fd())
	names, err := sized(func(buf []byte) (int, error) { return unix.Flistxattr(fd, buf) })
	if errors.Is(err, errors.ErrUnsupported) || err == nil && names == "" {
		return "", nil
	} else if err != nil {
		return "", err
	}
	values := map[string]string{}
	for name := range strings.SplitSeq(strings.TrimSuffix(names, "\x00"), "\x00") {
		if hostBound(name) {
			continue
		}
		value, err := sized(func(buf []byte) (int, error) { return unix.Fgetxattr(fd, name, buf) })
		if errors.Is(err, noSuchXattr) {
			continue
		} else if err != nil {
			return "", err
		}
		values[name] = value
	}
	return entry.PackXattrs(values), nil
}

// hostBound attributes are set by this machine's policy and mean nothing elsewhere.
func hostBound(name string) bool {
	return name == "security.selinux" || name == "security.ima" || name == "security.evm"
}

// sized makes an xattr call, which tells the size it needs when given no buffer.
func sized(call func([]byte) (int, error)) (string, error) {
	for {
		size, err := uninterrupted(func() (int, error) { return call(nil) })
		if err != nil || size == 0 {
			return "", err
		}
		buf := make([]byte, size)
		size, err = uninterrupted(func() (int, error) { return call(buf) })
		if err == nil {
			return string(buf[:size]), nil
		} else if !errors.Is(err, unix.ERANGE) {
			return "", err
		}
	}
}
