package store

import "errors"

var (
	ErrNotFound     = errors.New("no such object")
	ErrNoSuchUpload = errors.New("the server no longer has the upload")
	ErrPrecondition = errors.New("the object is not the one expected")
	ErrDenied       = errors.New("access denied")
	// ErrRejected is for a request that would be refused again as it is.
	ErrRejected = errors.New("the request was rejected")
	// ErrTooLarge comes with ErrRejected for a body that is refused for its size.
	ErrTooLarge = errors.New("the request is too large")
	// ErrOriginalChanged comes with the Written of a copy that may have other bytes than were meant.
	ErrOriginalChanged = errors.New("the object changed while it was being copied")
	// ErrRepeated comes with ErrPrecondition if an earlier try may have got through.
	ErrRepeated = errors.New("the request was repeated")
	ErrArchived = errors.New("the object is archived")
	ErrEmpty    = errors.New("the source holds no objects")
	// ErrNoRoom is for a file that is too large for a disk which has room for others.
	ErrNoRoom = errors.New("it does not fit on the destination's disk")
	// ErrThawing is for an archived object that has been asked for and is not ready yet.
	ErrThawing = errors.New("the object is being thawed")
	// ErrNoObject comes from Key for a directory that can have no marker: the top of a bucket.
	ErrNoObject = errors.New("it needs no object")
)

// ErrNotLinked says that a file cannot get a further name there, and a copy must do.
// It comes with errors.ErrUnsupported where no other file would do better.
var ErrNotLinked = errors.New("the file cannot be linked to")
