package localfs

import "sync-agent/state/entry"

// stat is what every system can tell about a file.
type stat struct {
	mode, uid, gid      uint32
	size                int64
	modTime, changeTime entry.Time
	device, inode       uint64
	links               uint64
}

func (s *stat) is(fileType uint32) bool { return s.mode&entry.ModeType == fileType }

func (s *stat) id() FileID { return FileID{device: s.device, inode: s.inode} }

func (s *stat) entry(path entry.Path) entry.Entry {
	e := entry.Entry{
		Path: path, Size: s.size, ModTime: s.modTime, ChangeTime: s.changeTime, Inode: s.inode,
		Attrs: entry.Attrs{Mode: s.mode, UID: s.uid, GID: s.gid},
	}
	if s.links > 1 {
		e.Links = uint32(s.links)
	}
	if s.is(entry.ModeLink) {
		e.Kind = entry.Link
	}
	return e
}

// FileID tells one file from all others that exist at the same time.
type FileID struct{ device, inode uint64 }

// Identify says which directory a path leads to just now.
func (t *Tree) Identify(dir entry.Path) (FileID, error) {
	return Ask(t.RemoteOf(dir), t.Patience, func() (FileID, error) {
		abs, err := t.locate(dir)
		if err != nil {
			return FileID{}, err
		}
		return identifyAt(abs)
	})
}

// IdentifyAt takes an absolute path without links.
func IdentifyAt(abs string) (FileID, error) {
	return Ask(RemoteAt(abs), defaultPatience, func() (FileID, error) { return identifyAt(abs) })
}

func identifyAt(abs string) (FileID, error) {
	st, err := statPath(abs)
	if err == nil && !st.is(entry.ModeDir) {
		err = entry.ErrAbsent
	}
	return st.id(), err
}
