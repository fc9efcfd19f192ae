package localfs

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"
)

// Overlaps reports whether the trees share a directory, under whatever names bind
// mounts or a file system that ignores case give it.
func (t *Tree) Overlaps(other *Tree) bool { return t.holdsPartOf(other) || other.holdsPartOf(t) }

func (t *Tree) holdsPartOf(other *Tree) bool {
	if _, inside := Under(t.Top(), other.Top()); inside {
		return true
	}
	tops := t.Tops()
	ours := map[FileID]bool{}
	for _, top := range tops {
		if id, err := IdentifyAt(top); err == nil {
			ours[id] = true
		}
	}
	if slices.ContainsFunc(other.Tops(), func(top string) bool { return liesInAny(top, ours) }) {
		return true
	}
	return slices.ContainsFunc(other.Mounts(), func(mount mountinfo.Info) bool { return t.isOriginOf(&mount, tops) })
}

// liesInAny reports whether abs, or a directory above it, is one of those.
func liesInAny(abs string, dirs map[FileID]bool) bool {
	if id, err := IdentifyAt(abs); err == nil && dirs[id] {
		return true
	}
	parent := filepath.Dir(abs)
	return parent != abs && liesInAny(parent, dirs)
}

// isOriginOf reports whether the mount shows a folder from somewhere below the tops.
// Nothing leads up from a mount to where its folder really is. But the table has that
// folder's path within its file system, so each tail of that path is tried below each top.
func (t *Tree) isOriginOf(mount *mountinfo.Info, tops []string) bool {
	shown, err := IdentifyAt(mount.Mountpoint)
	if err != nil {
		return false
	}
	origin := mount.Root
	if _, export, remote := strings.Cut(mount.Source, ":/"); remote && origin == "/" {
		origin = export // NFS gives every mount the same Root
	}
	tail := strings.TrimPrefix(origin, "/")
	for tail != "" {
		for _, top := range tops {
			dir := filepath.Join(top, tail)
			if id, err := IdentifyAt(dir); err == nil && id == shown && t.holdsDir(dir) {
				return true
			}
		}
		_, tail, _ = strings.Cut(tail, "/")
	}
	return false
}
