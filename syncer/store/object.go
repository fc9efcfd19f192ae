package store

import (
	"io"

	"sync-agent/state/entry"
)

// Target is an object about to be written.
type Target struct {
	Key  entry.Key
	Path entry.Path // in the source
	Meta Meta
	Condition
}

// Condition makes a write fail with ErrPrecondition, where the provider can.
type Condition struct {
	IfAbsent bool
	IfETag   string
	// Strict makes it fail also where the provider is known not to take IfETag.
	Strict bool
}

// Body is bytes that can be sent again, with the checksum that the server must find.
type Body struct {
	Size     int64
	Checksum entry.Checksum
	Open     func() io.Reader
}

// Written is the object that a write has made.
type Written struct {
	entry.Ref
	// XattrsLost is set if the destination could not keep the extended attributes.
	XattrsLost bool
}

// Head is all that a destination tells about one object.
type Head struct {
	entry.Object
	Meta Meta
	// Checksums are those of the whole object that the server itself computed.
	Checksums []entry.Checksum
	// OpaqueETag is set if the ETag only looks like an MD5, as under KMS or a customer's key.
	OpaqueETag bool
}

// Origin is one version of an object, as the source of a copy on the server.
type Origin struct {
	Account string // the endpoint and credentials that reach it
	Bucket  string
	Key     string // with its prefix
	ETag    string
	Size    int64
}
