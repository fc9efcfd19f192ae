//go:build unix

package localfs

import (
	"errors"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"sync-agent/state/entry"
)

func xattrsOf(file *os.File) (entry.Xattrs, error) {
	fd := int(file.Fd())
	names, err := sized(func(buf []byte) (int, error) { return unix.Flistxattr(fd, buf) })
	if errors.Is(err, errors.ErrUnsupported) || err == nil && names == "" {
		return "", nil
	}
	if err != nil {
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
		}
		if err != nil {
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
	if err != nil || present == xattrs {
		return "", err
	}
	wanted := xattrs.Unpack()
	failed := map[string]string{}
	for name, value := range present.Unpack() {
		if _, keep := wanted[name]; keep {
			continue
		}
		// Of those that stay against our will, only an ACL gives anyone access.
		if err := unix.Fremovexattr(int(file.Fd()), name); err != nil && name == entry.PosixACL {
			failed[name] = value
		}
	}
	for name, value := range wanted {
		if hostBound(name) || unix.Fsetxattr(int(file.Fd()), name, []byte(value), 0) != nil {
			failed[name] = value
		}
	}
	return entry.PackXattrs(failed), nil
}
