package localfs

import (
	"errors"
	"math"
	"path/filepath"
	"strings"
	"time"

	"sync-agent/state/entry"
)

// remoteTable has the machine's remote mounts, as the mount table tells of them. It never changes.
type remoteTable struct {
	byPoint map[string]*RemoteMount
	// namesIn has, for a directory, the names in it that are such mount points.
	namesIn map[string][]string
}

// RemoteAt is the nearest remote mount on the way to a path without links, or nil. It touches no file system.
func RemoteAt(abs string) *RemoteMount {
	byPoint := remotes().byPoint
	if len(byPoint) == 0 {
		return nil
	}
	for end := len(abs); end > 0; end = strings.LastIndexByte(abs[:end], '/') {
		if mount := byPoint[abs[:end]]; mount != nil {
			return mount
		}
	}
	return nil
}

// IsMounted is false once the mount has left the table.
func (m *RemoteMount) IsMounted() bool { return m == nil || remotes().byPoint[m.point] == m }

func (m *RemoteMount) isFUSE() bool { return m != nil && strings.HasPrefix(m.fsType, "fuse") }

// inodesMayChange is true of a file system that may number its files anew at each mount.
func (m *RemoteMount) inodesMayChange() bool {
	if m == nil {
		return false
	}
	switch m.fsType {
	case "cifs", "smb3", "exfat", "vfat":
		return true
	}
	return m.isFUSE()
}

// InodesMayChange reports whether the path's file system may number its files anew at each mount.
func (t *Tree) InodesMayChange(path entry.Path) bool { return t.RemoteOf(path).inodesMayChange() }

// PatienceFor is how long a job with that stallTimeout waits for one call.
func PatienceFor(stallTimeout time.Duration) time.Duration {
	if stallTimeout == 0 {
		return math.MaxInt64
	}
	return stallTimeout / 3
}

// RemoteOf is the remote mount that a look at the path would call into, or nil.
func (t *Tree) RemoteOf(path entry.Path) *RemoteMount {
	if len(remotes().byPoint) == 0 {
		return nil
	}
	abs := t.readAt(path)
	if t.Links == FollowLinks {
		abs, _ = resolve(abs, t.Patience) // it gets as far as a mount that hangs
	}
	return RemoteAt(abs)
}

// HungTops are the parts of the tree that are known not to answer.
func (t *Tree) HungTops() (tops []entry.Path) {
	for point, mount := range remotes().byPoint {
		if top, inside := t.topAt(point); inside && mount.Hung() != nil {
			tops = append(tops, top)
		}
	}
	return tops
}

// HungPart is the part of the tree that an error for the path concerns.
func (t *Tree) HungPart(path entry.Path, err error) entry.Path {
	if hung, ok := errors.AsType[*HungError](err); ok {
		if top, inside := t.topAt(hung.Point); inside && path.Within(top) {
			return top
		}
	}
	return path // a link has led there
}

// topAt is the part of the tree that lies on a mount.
func (t *Tree) topAt(point string) (top entry.Path, inside bool) {
	root := t.readAt(entry.Root)
	if _, above := Under(point, root); above {
		return entry.Root, true
	}
	top, inside = Under(root, point)
	return top + "/", inside
}

// volumeName tells a folder on the mount from others where its inode and the file system's ID do not.
func (m *RemoteMount) volumeName(abs string) string {
	below, _ := Under(m.point, abs)
	source := m.source
	if strings.HasPrefix(source, "/dev/") {
		source = serialNumber(source) // the device's name goes to whichever disk comes first
	}
	return m.fsType + " " + source + " " + filepath.Join(m.root, string(below))
}
