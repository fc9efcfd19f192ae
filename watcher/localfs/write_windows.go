package localfs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"

	"sync-agent/state/entry"
)

// Windows has no calls relative to a directory. The directory was opened and found
// free of links a moment before; owners, modes and ACLs come from its inheritance.

func unsupported(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, fs.ErrPermission)
}

func in(dir *os.File, name string) string { return filepath.Join(dir.Name(), name) }

func openForWriting(dir *os.File, name string, create bool) (*os.File, error) {
	if create {
		return os.OpenFile(in(dir, name), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	}
	return openPlain(in(dir, name), windows.GENERIC_READ|windows.GENERIC_WRITE)
}

func mkdirAt(dir *os.File, name string) error { return os.Mkdir(in(dir, name), 0o700) }

func symlinkAt(dir *os.File, name, target string) error { return os.Symlink(target, in(dir, name)) }

// Each name of a hard-linked file becomes a copy: an open handle would keep the file's names from changing.

func linkAt(*os.File, string, *os.File, string) error { return errors.ErrUnsupported }
func openUnread(*os.File, string) (*os.File, error)   { return nil, errors.ErrUnsupported }

func removeAt(dir *os.File, name string, _ bool) error { return os.Remove(in(dir, name)) }

func renameAt(fromDir *os.File, from string, toDir *os.File, to string, replace bool) error {
	if _, err := statAt(toDir, to); err == nil && !replace {
		return fs.ErrExist
	}
	return os.Rename(in(fromDir, from), in(toDir, to))
}

// syncDir does nothing: Windows flushes only a handle that is open for writing.
func syncDir(*os.File) error { return nil }

func setOwner(*os.File, uint32, uint32) (ownerSet, groupSet bool, err error) {
	return false, false, nil
}

func setMode(*os.File, uint32) error { return nil }

func setXattrs(_ *os.File, xattrs entry.Xattrs) (unset entry.Xattrs, err error) { return xattrs, nil }

func setModTime(dir *os.File, name string, modTime entry.Time) error {
	return os.Chtimes(in(dir, name), modTime.Std(), modTime.Std())
}

func setLinkAttrs(*os.File, string, *entry.Entry) error { return nil }
