package store

// Versioning is whether a bucket keeps the objects that are replaced or deleted.
type Versioning uint8

const (
	// Unversioned: it never has.
	Unversioned Versioning = iota
	Versioned
	// Suspended: it has old versions, but each write now takes the null ID, and replaces the version that had it.
	Suspended
)
