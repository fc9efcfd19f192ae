package localfs

import (
	"errors"

	"github.com/moby/sys/mountinfo"

	"sync-agent/state/entry"
)

// Mounts are those above the tree, and those in it that are not excluded.
func (t *Tree) Mounts() (mounts []mountinfo.Info) {
	table, _ := mountinfo.GetMounts(nil) // a table that cannot be read counts as empty
	for _, mount := range table {
		_, above := Under(mount.Mountpoint, t.Top())
		if above || t.holdsDir(mount.Mountpoint) {
			mounts = append(mounts, *mount)
		}
	}
	return mounts
}

// holdsDir reports whether abs lies in the tree, and is not excluded as a directory.
func (t *Tree) holdsDir(abs string) bool {
	path, inside := Under(t.Top(), abs)
	return inside && t.Filter.Check(path+"/") == ""
}

// Tops are the root and the mount points in the tree.
func (t *Tree) Tops() []string {
	tops := []string{t.Top()}
	for _, mount := range t.Mounts() {
		if path, inside := Under(t.Top(), mount.Mountpoint); inside && path != entry.Root {
			tops = append(tops, mount.Mountpoint)
		}
	}
	return tops
}

// VolumeAt identifies the directory at a mount point across reboots, whether or not anything is mounted there.
func VolumeAt(abs string) (entry.Volume, FileID, error) {
	if _, err := IdentifyAt(abs); IsHung(err) {
		return entry.Volume{}, FileID{}, err
	}
	dir, err := openPlain(abs, forLookup)
	if err != nil {
		return entry.Volume{}, FileID{}, err
	}
	defer dir.Close()
	st, err := statOf(dir)
	if err != nil {
		return entry.Volume{}, FileID{}, err
	}
	volume, err := fileSystemOf(dir)
	return entry.Volume{FileSystem: volume.FileSystem, Inode: st.inode}, st.id(), err
}

// Volume identifies the file system at dir as a scan would report it.
func (t *Tree) Volume(dir entry.Path) (entry.Volume, error) {
	s := t.snapshot.Load()
	if s != nil {
		if err := s.checkStillThere(); err != nil {
			return entry.Volume{}, err
		}
	}
	d, err := t.openDir(dir)
	if s != nil && dir != entry.Root && errors.Is(err, entry.ErrAbsent) {
		return s.volumeFor(dir, entry.Volume{})
	}
	if err != nil {
		return entry.Volume{}, err
	}
	defer d.close()
	return t.volumeOf(d)
}

func (t *Tree) volumeOf(d *directory) (entry.Volume, error) {
	volume, err := Ask(d.mount, t.Patience, d.volume)
	t.describeLink(d, &volume)
	if s := t.snapshot.Load(); s != nil && err == nil {
		return s.volumeFor(d.path, volume)
	}
	return volume, err
}

// volume is zero unless the directory is the root or the top of a mount.
func (d *directory) volume() (entry.Volume, error) {
	mounted, err := d.isMounted()
	if err != nil {
		return entry.Volume{}, err
	}
	if !mounted && d.path != entry.Root {
		return entry.Volume{}, nil
	}
	volume, err := fileSystemOf(d.file)
	volume.Inode = d.stat.inode
	volume.Mounted = mounted
	if d.mount.inodesMayChange() {
		volume.Name = d.mount.volumeName(d.file.Name())
	}
	d.describeSubvolume(&volume)
	return volume, err
}

func (d *directory) isMounted() (bool, error) {
	if d.parent != nil && d.parent.stat.device != d.stat.device {
		return true, nil
	}
	return isMountRoot(d.file)
}
