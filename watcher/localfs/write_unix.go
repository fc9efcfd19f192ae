//go:build unix

package localfs

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"sync-agent/state/entry"
)

var errSwapped = entry.Refusal("something else took the place of its temporary file",
	"keep users out of the destination, and run again")

// unsupported covers the ways in which file systems say that they, or we, cannot do something.
func unsupported(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.EINVAL)
}

func openForWriting(dir *os.File, name string, create bool) (*os.File, error) {
	flags := unix.O_RDWR | unix.O_NOFOLLOW | unix.O_NOCTTY | unix.O_CLOEXEC
	if create {
		flags |= unix.O_CREAT | unix.O_EXCL
	}
	fd, err := uninterrupted(func() (int, error) { return unix.Openat(int(dir.Fd()), name, flags, 0o600) })
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}

func mkdirAt(dir *os.File, name string) error { return unix.Mkdirat(int(dir.Fd()), name, 0o700) }

func symlinkAt(dir *os.File, name, target string) error {
	return unix.Symlinkat(target, int(dir.Fd()), name)
}

// linkAt links to a symbolic link itself, and not to its target.
func linkAt(fromDir *os.File, from string, toDir *os.File, to string) error {
	return unix.Linkat(int(fromDir.Fd()), from, int(toDir.Fd()), to, 0)
}

// openUnread opens a file, or a symbolic link itself, only to look at it.
func openUnread(dir *os.File, name string) (*os.File, error) {
	fd, err := uninterrupted(func() (int, error) { return unix.Openat(int(dir.Fd()), name, linkItself|unix.O_CLOEXEC, 0) })
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}

func removeAt(dir *os.File, name string, isDir bool) error {
	flags := 0
	if isDir {
		flags = unix.AT_REMOVEDIR
	}
	return unix.Unlinkat(int(dir.Fd()), name, flags)
}

func renameAt(fromDir *os.File, from string, toDir *os.File, to string, replace bool) error {
	if !replace {
		if err := renameExclusive(int(fromDir.Fd()), from, int(toDir.Fd()), to); !unsupported(err) {
			return err
		}
		// NFS and FUSE have no exclusive rename, so a look just before has to do.
		if _, err := statAt(toDir, to); err == nil {
			return fs.ErrExist
		}
	}
	return unix.Renameat(int(fromDir.Fd()), from, int(toDir.Fd()), to)
}

func syncDir(dir *os.File) error { return dir.Sync() }

// chownID turns noID into the -1 by which chown leaves an ID as it is.
func chownID(id uint32) int { return int(int32(id)) }

func setOwner(file *os.File, uid, gid uint32) (ownerSet, groupSet bool, err error) {
	st, err := statOf(file)
	if err != nil {
		return false, false, err
	}
	if uid == st.uid && gid == st.gid {
		return true, true, nil
	}
	if err := unix.Fchown(int(file.Fd()), chownID(uid), chownID(gid)); !unsupported(err) {
		return uid != noID, gid != noID, err
	}
	// A user who is not root may still choose among their own groups.
	groupSet = gid != noID && unix.Fchown(int(file.Fd()), chownID(noID), chownID(gid)) == nil
	return uid == st.uid, groupSet || gid == st.gid, nil
}

func setMode(file *os.File, mode uint32) error {
	return unix.Fchmod(int(file.Fd()), mode&entry.ModePerm)
}

func setModTime(dir *os.File, name string, modTime entry.Time) error {
	stamp, err := unix.TimeToTimespec(modTime.Std())
	if err != nil {
		return err
	}
	return unix.UtimesNanoAt(int(dir.Fd()), name, []unix.Timespec{stamp, stamp}, unix.AT_SYMLINK_NOFOLLOW)
}

// setLinkAttrs does what it can: a link's owner and time give nobody access.
func setLinkAttrs(dir *os.File, name string, link *entry.Entry) error {
	// By its descriptor: a user of the directory may have put another's file under this name.
	opened, err := openUnread(dir, name)
	if err != nil {
		return err
	}
	defer opened.Close()
	st, err := statOf(opened)
	if err != nil {
		return err
	}
	if !st.is(entry.ModeLink) {
		return errSwapped
	}
	_ = chownLink(int(opened.Fd()), chownID(link.UID), chownID(link.GID))
	if err := setModTime(dir, name, link.ModTime); !unsupported(err) {
		return err
	}
	return nil
}
