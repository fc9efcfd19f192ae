package store

import (
	"context"
	"io"

	"sync-agent/state/entry"
)

// Target is an object about to be written.
type Target struct {
	Key  entry.Key
	Path entry.Path // in the source
	Meta Meta
	// HeaderChange is for a copy. Not every server makes each kind.
	HeaderChange HeaderChange
	// OriginalJustSeen is for a copy, and is as Origin.JustSeen.
	OriginalJustSeen bool
	Condition
}

// Condition makes a write fail with ErrPrecondition. Where the provider may not test it, the store looks first.
type Condition struct {
	IfAbsent bool
	IfETag   string
	// Strict makes it fail also where neither the provider nor a look can test IfETag.
	Strict bool
	// JustSeen says that a look or a listing has shown it to hold. That spares a look where the provider may not test it.
	JustSeen bool
}

func (c Condition) IsSet() bool { return c.IfAbsent || c.IfETag != "" }

// Body is bytes that can be sent again, with the checksum that the server must find.
type Body struct {
	Size     int64
	Checksum entry.Checksum
	Open     func() io.Reader
	// LateCRC takes the checksum's place in a part that is hashed as it is sent. It gives the CRC64NVME once all has been read.
	LateCRC func() []byte
}

// Written is the object that a write has made.
type Written struct {
	entry.Ref
	// XattrsLost is set if the destination could not keep the extended attributes.
	XattrsLost bool
	// Dropped names the headers, metadata and the like that it could not keep.
	Dropped []string
}

// Head is all that a destination tells about one object.
type Head struct {
	entry.Object
	Meta Meta
	// Checksums are those of the whole object that the server itself computed.
	Checksums []entry.Checksum
	// OpaqueETag is set if the ETag only looks like an MD5, as under KMS or a customer's key.
	OpaqueETag bool
	// Inode and Links are as in entry.Entry, for a file in a directory.
	Inode uint64
	Links uint32
}

// Origin is one version of an object, as the source of a copy on the server.
type Origin struct {
	Account string // the endpoint and credentials that reach it
	Bucket  string
	Key     string // with its prefix
	ETag    string
	Size    int64
	Terms   Terms
	// CheckUnchanged looks at the key, for a server that may copy whichever version is there.
	// It fails with ErrPrecondition or ErrNotFound. It is nil where no such look is needed.
	CheckUnchanged func(context.Context) error
	// JustSeen spares the look before a copy.
	JustSeen bool
}

// Terms are what a request must state to read from a bucket.
type Terms struct {
	Owner         string // the account that must own it; empty for any
	RequesterPays bool
}
