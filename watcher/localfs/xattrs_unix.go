//go:build unix

package localfs

import (
	"errors"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"sync-agent/state/entry"
)

// xattrsOf notes what it cannot read in the set itself, so that a restore gives no access that a lost ACL denied.
func xattrsOf(file *os.File) (entry.Xattrs, error) {
	fd := int(file.Fd())
	list, err := sizedWithRetry(func(buf []byte) (int, error) { return unix.Flistxattr(fd, buf) })
	if errors.Is(err, errors.ErrUnsupported) || err == nil && list == "" {
		return "", nil
	}
	values := map[string]string{}
	names := strings.Split(strings.TrimSuffix(list, "\x00"), "\x00")
	listed := err == nil
	if !listed {
		values[entry.UnreadXattr] = ""
		names = entry.ACLNames()
	}
	for _, name := range names {
		if entry.IsHostBound(name) {
			continue
		}
		value, err := sizedWithRetry(func(buf []byte) (int, error) { return unix.Fgetxattr(fd, name, buf) })
		switch {
		case err == nil:
			values[name] = value
		case errors.Is(err, noSuchXattr), !listed && errors.Is(err, errors.ErrUnsupported):
		case errors.Is(err, unix.ENOTCONN), errors.Is(err, unix.ESTALE):
			return "", err // the file itself is out of reach
		case entry.IsACL(name):
			values[entry.UnreadACL] = ""
		default:
			values[entry.UnreadXattr] = ""
		}
	}
	return entry.PackXattrs(values), nil
}

// sizedWithRetry gives a second try to a call that a server may have failed by chance.
func sizedWithRetry(call func([]byte) (int, error)) (string, error) {
	value, err := sized(call)
	if err == nil || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, noSuchXattr) {
		return value, err
	}
	return sized(call)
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
		}
		if !errors.Is(err, unix.ERANGE) { // which says that the value has grown since the first call
			return "", err
		}
	}
}

// setXattrs also removes what the file has besides, such as an ACL that it
// inherited. It returns those that could not be set.
func setXattrs(file *os.File, xattrs entry.Xattrs) (unset entry.Xattrs, err error) {
	present, err := xattrsOf(file)
	if err != nil || present == xattrs && !xattrs.Incomplete() {
		return "", err
	}
	wanted := xattrs.Unpack()
	failed := map[string]string{}
	for name, value := range present.Unpack() {
		if _, keep := wanted[name]; keep {
			continue
		}
		// Of those that stay against our will, only an ACL gives anyone access.
		if err := unix.Fremovexattr(int(file.Fd()), name); err != nil && (name == entry.PosixACL || name == entry.UnreadACL) {
			failed[name] = value
		}
	}
	for name, value := range wanted {
		isNote := name == entry.UnreadACL || name == entry.UnreadXattr
		if isNote || entry.IsHostBound(name) || unix.Fsetxattr(int(file.Fd()), name, []byte(value), 0) != nil {
			failed[name] = value
		}
	}
	return entry.PackXattrs(failed), nil
}
