package localfs

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"

	"sync-agent/state/entry"
)

// Mounts are those above the tree, and those in it that are not excluded.
func (t *Tree) Mounts() (mounts []mountinfo.Info) {
	table, _ := mountinfo.GetMounts(nil) // unreadable counts as empty
	for _, mount := range table {
		path, inside := Under(t.Root, mount.Mountpoint)
		if _, above := Under(mount.Mountpoint, t.Root); above || inside && t.Filter.Check(path+"/") == "" {
			mounts = append(mounts, *mount)
		}
	}
	return mounts
}

// Overlaps reports whether the trees share a directory, under whatever names bind
// mounts or a file system that ignores case give it.
func (t *Tree) Overlaps(other *Tree) bool { return t.holdsPartOf(other) || other.holdsPartOf(t) }

func (t *Tree) holdsPartOf(other *Tree) bool {
	if _, inside := Under(t.Root, other.Root); inside {
		return true
	}
	tops, ours := t.Tops(), map[FileID]bool{}
	for _, top := range tops {
		if id, err := IdentifyAt(top); err == nil {
			ours[id] = true
		}
	}
	for _, dir := range other.Tops() {
		for last := ""; dir != last; last, dir = dir, filepath.Dir(dir) {
			if id, err := IdentifyAt(dir); err == nil && ours[id] {
				return true
			}
		}
	}
	return slices.ContainsFunc(other.Mounts(), func(mount mountinfo.Info) bool { return t.isOriginOf(&mount, tops) })
}

// Tops are the root and the mount points in the tree.
func (t *Tree) Tops() []string {
	tops := []string{t.Root}
	for _, mount := range t.Mounts() {
		if _, inside := Under(t.Root, mount.Mountpoint); inside {
			tops = append(tops, mount.Mountpoint)
		}
	}
	return tops
}

// isOriginOf reports whether the mount shows a folder from somewhere below the tops.
// Nothing leads up from a mount to where its folder really is. But the table has that
// folder's path within its file system, so each end of that path is tried below each top.
func (t *Tree) isOriginOf(mount *mountinfo.Info, tops []string) bool {
	origin := mount.Root
	if _, export, remote := strings.Cut(mount.Source, ":/"); remote && origin == "/" {
		origin = export // NFS gives every mount the same Root
	}
	shown, err := IdentifyAt(mount.Mountpoint)
	for rest := strings.TrimPrefix(origin, "/"); rest != "" && err == nil; _, rest, _ = strings.Cut(rest, "/") {
		for _, top := range tops {
			dir := filepath.Join(top, rest)
			path, _ := Under(t.Root, dir)
			if id, err := IdentifyAt(dir); err == nil && id == shown && t.Filter.Check(path+"/") == "" {
				return true
			}
		}
	}
	return false
}

// VolumeAt identifies the directory at a mount point across reboots, whether or not anything is mounted there.
func VolumeAt(abs string) (entry.Volume, FileID, error) {
	dir, err := openPlain(abs, forLookup)
	if err != nil {
		return entry.Volume{}, FileID{}, err
	}
	defer dir.Close()
	st, statErr := statOf(dir)
	volume, err := fileSystemOf(dir)
	return entry.Volume{FileSystem: volume.FileSystem, Inode: st.inode}, FileID{device: st.device, inode: st.inode}, cmp.Or(statErr, err)
}

// Volume identifies the file system at dir as a scan would report it.
func (t *Tree) Volume(dir entry.Path) (entry.Volume, error) {
	d, err := t.openDir(dir)
	if err != nil {
		return entry.Volume{}, err
	}
	defer d.Close()
	return d.volume()
}

// volume is zero unless the directory is the root or the top of a mount.
func (d *directory) volume() (entry.Volume, error) {
	mounted := isMountRoot(d.File) || d.parent != nil && d.parent.stat.device != d.stat.device
	if !mounted && d.path != entry.Root {
		return entry.Volume{}, nil
	}
	volume, err := fileSystemOf(d.File)
	volume.Inode, volume.Mounted = d.stat.inode, mounted
	return volume, err
}
