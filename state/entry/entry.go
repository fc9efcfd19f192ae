// Package entry holds the words that all other packages share: paths, keys,
// versions, checksums, listings, failures and counts. It does no I/O.
package entry

import "time"

// Kind is what a path names. The values are stored in the state.
type Kind uint8

const (
	File Kind = iota
	Link
	// Dir is a directory that needs a marker object, because it is empty or its
	// attributes cannot be inferred from its parent's.
	Dir
	// ImpliedDir is a directory that its contents' keys describe well enough.
	ImpliedDir
)

// POSIX mode bits, which are the same in metadata whatever system wrote them.
const (
	ModeType = 0o170000
	ModeFile = 0o100000
	ModeLink = 0o120000
	ModeDir  = 0o040000
	ModePerm = 0o007777

	ModeSetIDs = setUID | setGID
)

// Attrs says who may do what with a file.
type Attrs struct {
	Mode     uint32 // with the type bits; zero when the source has no modes
	UID, GID uint32
	Owners   Owners // set in place of the numbers, which are then unknown
	Xattrs   Xattrs
}

// Time is a file's timestamp. Unlike time.Time it compares with ==, and unlike
// a count of nanoseconds it holds every date that a file system can.
type Time struct {
	Sec  int64
	Nsec int32
}

func TimeOf(t time.Time) Time { return Time{Sec: t.Unix(), Nsec: int32(t.Nanosecond())} }

func (t Time) Std() time.Time { return time.Unix(t.Sec, int64(t.Nsec)) }

// UnknownSize marks a listed entry whose version shows only once it is opened.
const UnknownSize = -1

// Entry is one version of one path of a source.
type Entry struct {
	Path       Path
	Kind       Kind
	Size       int64
	ModTime    Time
	ChangeTime Time
	Inode      uint64
	Links      uint32 // how many names the file has, or zero if it has only one
	ETag       string // set by remote sources, for which it stands in for the stat
	MetaSum    uint64 // of a remote source's metadata, which listings leave out
	Attrs
}

// SameVersion reports whether nothing changed between two looks at a path. It
// tests equality and never order: clocks jump, and programs put mtimes back.
func (e *Entry) SameVersion(other *Entry) bool { return e.Version() == other.Version() }

// Version is the entry with only the fields that tell one version from another.
func (e *Entry) Version() Entry {
	switch {
	case e.ETag != "":
		// The time is there for an object that was written again with other metadata.
		return Entry{ETag: e.ETag, Size: e.Size, ChangeTime: e.ChangeTime}
	case e.Path.IsDir():
		return Entry{Kind: e.Kind, ModTime: e.ModTime, Attrs: e.Attrs}
	}
	// Listings leave out a file's extended attributes; changing them moves the ctime.
	version := *e
	version.Path = ""
	version.MetaSum = 0
	version.Xattrs = ""
	return version
}

// Unsure reports whether a write could still follow without moving the stat:
// timestamps advance in ticks, and one long write is stamped when it begins.
func (e *Entry) Unsure(now time.Time) bool {
	const clockSkew = time.Minute // a file server's clock may run ahead of ours
	return e.ETag == "" && !e.Path.IsDir() &&
		now.Before(e.SureAt()) && e.ChangeTime.Std().Before(now.Add(clockSkew))
}

// SureAt is the moment from which a read can rely on this stat.
func (e *Entry) SureAt() time.Time {
	const slowestWrite = 200 << 20 // bytes a second
	margin := 50 * time.Millisecond
	if e.ChangeTime.Nsec == 0 {
		margin = 2 * time.Second // whole seconds, or FAT's two
	}
	writing := min(float64(e.Size)/slowestWrite, 5)
	return e.ChangeTime.Std().Add(margin + time.Duration(writing*float64(time.Second)))
}
