package entry

import (
	"slices"
	"time"
)

// JobID names a job in the objects that it writes.
type JobID string

// Record says which version of a path the destination holds, and as which object.
type Record struct {
	Entry
	Key       Key
	DestETag  string // empty for an ImpliedDir, which has no object
	VersionID string // empty unless the bucket keeps versions
	// Owner is the job that wrote the object, if that is another than this one.
	Owner    JobID
	Checksum Checksum
	Target   string // a Link's bytes, so that it can be shown without a request
	// Parts has the digest of each piece of PartSize bytes. It has one digest,
	// and PartSize is zero, when the content was hashed whole.
	Parts    []Digest
	PartSize int64
	Uploaded time.Time
	// Spacing is for how long the next change of a busy file may wait. It is zero for any other.
	Spacing time.Duration
	Recheck Recheck
	Gone    time.Time // when the source was found not to have the path any more
	// Confirmed is set once a user has allowed the deletion of the gone path's object.
	Confirmed bool
	// Announced is set once the catalog has the gone path's departure.
	Announced bool
	// Inherited is set if the record came from a catalog, and its path has not been seen in this source.
	Inherited bool
}

// Recheck says why a record must be checked again though the source looks unchanged.
// The values are stored in the state.
type Recheck uint8

const (
	NoRecheck Recheck = iota
	// RecheckSource: the file was read so soon after a write that its stat proves nothing.
	RecheckSource
	// RecheckObject: a listing of the destination disagreed with the record.
	RecheckObject
	// RecheckHeaders: the job's rules give its object other headers than they did.
	RecheckHeaders
)

// HasObject is false of a nil record, and of a folder that needs no marker.
func (r *Record) HasObject() bool { return r != nil && r.DestETag != "" }

// IsGone reports whether there is a record and its path has left the source.
func (r *Record) IsGone() bool { return r != nil && !r.Gone.IsZero() }

// Outlasts reports whether the path is live, or left later than one that left at that time, which is zero for a live one.
// Of two paths that have the same name, that one keeps it.
func (r *Record) Outlasts(gone time.Time) bool {
	return !r.IsGone() || !gone.IsZero() && r.Gone.After(gone)
}

// HasDigests is false if any of the bytes were never read here.
func (r *Record) HasDigests() bool { return len(r.Parts) > 0 && !slices.Contains(r.Parts, Digest{}) }

// Fate is what the catalog says of the record.
func (r *Record) Fate() Fate {
	if r.Announced {
		return Departed
	}
	return Live
}

func (r *Record) Ref() Ref { return Ref{Key: r.Key, ETag: r.DestETag, VersionID: r.VersionID} }

// SetRef points the record at an object.
func (r *Record) SetRef(object Ref) {
	r.Key = object.Key
	r.DestETag = object.ETag
	r.VersionID = object.VersionID
}

// Covers reports whether the record leaves nothing to do for this version.
func (r *Record) Covers(e *Entry) bool {
	if r.Recheck != NoRecheck || r.IsGone() {
		return false
	}
	if r.Kind == Dir && e.Kind == ImpliedDir {
		return r.Attrs == e.Attrs && r.ModTime == e.ModTime // a marker stays once it is written
	}
	return r.SameVersion(e)
}

// Effect is what the work on a path changes in its record.
type Effect uint8

const (
	NoEffect Effect = iota
	// Stored: a new record takes its place.
	Stored
	// Left: the path has left the source, and its object stays.
	Left
	// Returned: the path was thought to have left, and has not.
	Returned
	// Forgotten: the destination no longer has the object for this job.
	Forgotten
	// Removed: the object was deleted because its path had left. This counts towards maxDeletes.
	Removed
)

// Intent tells of writes to a key that may have landed without being recorded.
type Intent struct {
	Key Key
	// Marks, one for each write and without white space, are what each write's object
	// would be known by: its likely ETag, or in a directory its size and time.
	Marks []string
}
