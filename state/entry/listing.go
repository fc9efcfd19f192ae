package entry

// Scope is the part of a source to list: all that is below Dir, or, if Names is
// set, those names in Dir without descending into them.
type Scope struct {
	Dir   Path
	Names []string
}

// Verdict is what a source says about a path that it listed.
type Verdict uint8

const (
	// Eligible entries belong at the destination.
	Eligible Verdict = iota
	// Subdir names a directory, which reports its own entry when it is listed.
	Subdir
	// Excluded covers the filters and special files.
	Excluded
	// Unreadable says nothing about what is there.
	Unreadable
	// Absent answers a name that a Scope asked for.
	Absent
)

type Item struct {
	Entry
	Verdict Verdict
	Err     error // why it is Unreadable
}

// Occupies reports whether the item keeps its directory from counting as empty.
func (i Item) Occupies() bool { return i.Verdict != Excluded && i.Verdict != Absent }

// Extent says what may be inferred from the names that a batch lacks.
type Extent uint8

const (
	// Named batches answer a Scope's Names and imply nothing about other paths.
	Named Extent = iota
	// Whole batches hold all that Dir has.
	Whole
	// Piece batches imply nothing until Visitor.Complete is called.
	Piece
)

// WholeNames is how many names make a directory too large for a Whole batch, and so for a summary to be of use.
const WholeNames = 4096

// Batch is some of a source's paths, in no order.
type Batch struct {
	Dir    Path
	Extent Extent
	Items  []Item
	// InodesMayChange is set for a file system that can number the same files anew.
	InodesMayChange bool
}

// Visitor receives a listing, from several goroutines at once.
type Visitor interface {
	// Enter is called by a file system before it reads a directory. An error
	// makes the directory Unreadable.
	Enter(dir Path, volume Volume) error
	Visit(Batch) error
	// Complete says that the pieces so far, read without error, hold all that
	// dir has, or with deep, all that is below it.
	Complete(dir Path, deep bool) error
}

// Volume identifies the file system whose top is at some directory, across
// reboots. It is zero for an ordinary directory below the root.
type Volume struct {
	FileSystem string
	Inode      uint64
	Mounted    bool // false only for a root that is an ordinary directory
	Silent     bool // it can change without events, as a network file system does
	// Hollow is set where a snapshot has only a bare folder for a mount or a subvolume.
	Hollow  bool
	Lineage Lineage
	// Name is set where FileSystem and Inode do not last, and stands in for them.
	Name string
	// Target is set for the root: the folder to which the source's path led.
	Target string
}

// Lineage is zero unless the volume is a read-only snapshot whose file system tells of what.
type Lineage struct {
	Origin string
	// Generation rises with the time at which the snapshot was made.
	Generation int64
}

// Follows reports whether both are snapshots of one volume, and this is not the older.
func (l Lineage) Follows(earlier Lineage) bool {
	return l.Origin != "" && l.Origin == earlier.Origin && l.Generation >= earlier.Generation
}
