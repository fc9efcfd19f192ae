package localfs

import (
	"errors"
	"path/filepath"
	"strings"
	"time"

	"sync-agent/state/entry"
)

// snapshot is a folder that a tree reads in place of its root.
type snapshot struct {
	folder string
	id     FileID
	began  time.Time
	// live is the tree at the root itself. A snapshot is a new device each time, so the volumes are those of this one.
	live *Tree
}

// ReadSnapshot has the tree read the folder until LeaveSnapshot is called. Its Root, and so
// all that names the tree, stays. The snapshot must have been made no earlier than began.
func (t *Tree) ReadSnapshot(folder string, began time.Time) error {
	folder = RealPath(folder)
	id, err := IdentifyAt(folder)
	if err != nil {
		return describe("open", err)
	}
	live := &Tree{Options: t.Options}
	live.Root = t.Top()
	t.snapshot.Store(&snapshot{folder: folder, id: id, began: began, live: live})
	return nil
}

func (t *Tree) LeaveSnapshot() { t.snapshot.Store(nil) }

// Frozen is when the snapshot that is being read was begun, or zero.
func (t *Tree) Frozen() time.Time {
	if s := t.snapshot.Load(); s != nil {
		return s.began
	}
	return time.Time{}
}

// readAt is where the path is read from.
func (t *Tree) readAt(path entry.Path) string {
	if s := t.snapshot.Load(); s != nil {
		return filepath.Join(s.folder, filepath.FromSlash(string(path)))
	}
	return t.Abs(path)
}

// volumeFor gives the source's volume at dir. Shown is the one that the snapshot has there.
func (s *snapshot) volumeFor(dir entry.Path, shown entry.Volume) (entry.Volume, error) {
	live, err := s.live.Volume(dir)
	switch {
	case dir == entry.Root:
		return live, err
	case err != nil && !errors.Is(err, entry.ErrAbsent):
		return live, err
	}
	// What a snapshot shows at a mount point is the folder beneath the mount.
	live.Hollow = shown.Hollow || live.Mounted && !shown.Mounted
	return live, nil
}

// checkStillThere keeps a snapshot that was released too early from passing for an emptied tree.
func (s *snapshot) checkStillThere() error {
	if id, err := IdentifyAt(s.folder); err != nil || id != s.id {
		return entry.Refusal("its snapshot at "+entry.Printable(s.folder)+" has gone during the pass",
			"let only snapshotReleaseCommand remove it, and give each job's snapshots names of their own")
	}
	return nil
}

// RootBelow is for a snapshot of more than the tree. It returns the folder in it that is the
// tree's root, by the inode number that snapshots keep, or "" if there is none below its top.
func (t *Tree) RootBelow(folder string) string {
	root, err := IdentifyAt(t.Top())
	if err != nil {
		return ""
	}
	isRoot := func(abs string) bool {
		id, err := IdentifyAt(abs)
		return err == nil && id.inode == root.inode
	}
	folder = RealPath(folder)
	if isRoot(folder) {
		return ""
	}
	for tail, more := filepath.ToSlash(t.Top()), true; more; _, tail, more = strings.Cut(tail, "/") {
		if below := filepath.Join(folder, tail); isRoot(below) {
			return below
		}
	}
	return ""
}
