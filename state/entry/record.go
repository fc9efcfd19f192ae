package entry

import "time"

// Record says which version of a path the destination holds, and as which object.
type Record struct {
	Entry
	Key      Key
	DestETag string // empty for an ImpliedDir, which has no object
	// VersionID is empty unless the bucket keeps versions.
	VersionID string
	Checksum  Checksum
	Target    string // a Link's bytes, so that it can be shown without a request
	// Parts has the digest of each piece of PartSize bytes. It has one digest,
	// and PartSize is zero, when the content was hashed whole.
	Parts    []Digest
	PartSize int64
	Uploaded time.Time
	Doubt    Doubt
	Gone     time.Time // when the source was found not to have the path any more
}

// Ref names the record's object.
func (r *Record) Ref() Ref { return Ref{Key: r.Key, ETag: r.DestETag, VersionID: r.VersionID} }

// Doubt says why a record must be checked again though the source looks unchanged.
// The values are stored in the state.
type Doubt uint8

const (
	NoDoubt Doubt = iota
	// DoubtSource: the stat was too close to the read to be trusted.
	DoubtSource
	// DoubtObject: a listing of the destination disagreed with the record.
	DoubtObject
)

// Covers reports whether the record leaves nothing to do for this version.
func (r *Record) Covers(e *Entry) bool {
	if r.Doubt != NoDoubt || !r.Gone.IsZero() {
		return false
	}
	if r.Kind == Dir && e.Kind == ImpliedDir {
		return r.Attrs == e.Attrs // a marker stays once it is written
	}
	return r.SameVersion(e)
}

// Intent tells of writes to a key that may have landed without being recorded.
type Intent struct {
	Key Key
	// Marks, one for each write and without white space, tell its object from anyone
	// else's where the job's token cannot.
	Marks []string
}

// Upload is the checkpoint of a multipart upload: a plain value, from which any
// process with the same source can carry on.
type Upload struct {
	Entry     Entry
	Key       Key
	ID        string // empty until the server has answered the request that begins it
	Token     string // in the object's metadata, to tell whether this upload completed
	Algorithm Algorithm
	PartSize  int64
	Began     time.Time
	Parts     []Part
}

// Part is a piece of an upload that the server has acknowledged.
type Part struct {
	Number   int // from 1
	Size     int64
	ETag     string
	Checksum Checksum
	Digest   Digest
}
