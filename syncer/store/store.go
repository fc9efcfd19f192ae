// Package store says what the engine needs from the places it reads and writes,
// and how a path and its attributes become a key and its metadata.
//
// A Source lists and opens; a Destination holds whole objects under keys. The
// packages below this one put a bucket, a directory or a list of URLs behind
// them. Each retries its own passing faults, so an error that comes out is final.
package store

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"sync-agent/state/entry"
)

type Source interface {
	// Check fails quickly if the source cannot be used at all.
	Check(ctx context.Context) error
	Scan(ctx context.Context, scope entry.Scope, visitor entry.Visitor) error
	// Open fails with entry.ErrAbsent or entry.ErrExcluded where those apply. The
	// size that a listing gave, or entry.UnknownSize, is only a hint.
	Open(ctx context.Context, path entry.Path, size int64) (*Content, error)
}

// Content is one version of a path, open for reading.
type Content struct {
	entry.Entry
	Bytes
	// Meta is what a remote source keeps with the bytes. It is nil for a file
	// system, whose entries say it all and whose bytes are cheap to read twice.
	Meta *Meta
	// Checksums are what the source says of the whole content, to check the read against.
	Checksums []entry.Checksum
	// Origin is set if the content is an object that a server may be able to copy.
	Origin *Origin
	// File is set for a regular file of this machine, whose bytes can be sent without being read.
	File *os.File
	// Done, if set, is told of a range that is not likely to be read again.
	Done func(offset, size int64)
	// Thaw is set if the content may be archived. It returns nil once it can be read.
	Thaw func(context.Context) error
}

// Bytes reads a content from several goroutines at once.
type Bytes interface {
	// ReadAt fills p, or fails; with entry.ErrChanged if that version is no more.
	ReadAt(ctx context.Context, p []byte, offset int64) error
	// Current is the version that a read would see now.
	Current() (entry.Entry, error)
	Close() error
}

// Reader is the part of a destination that changes nothing.
type Reader interface {
	// List calls visit, from several goroutines, with every object, in no order.
	List(ctx context.Context, visit func([]entry.Object) error) error
	Head(ctx context.Context, key entry.Key) (*Head, error)
	// Read fills p from the object with that ETag, or fails with ErrPrecondition.
	Read(ctx context.Context, key entry.Key, etag string, p []byte, offset int64) error
}

type Destination interface {
	Reader
	Multipart
	// Check fails quickly if the destination cannot be used at all.
	Check(ctx context.Context) error
	Limits() Limits
	// Key names the object for an entry, or says why it can have none. Meta is as in Content.
	Key(e *entry.Entry, meta *Meta) (entry.Key, error)
	Put(ctx context.Context, target Target, body Body) (etag string, err error)
	// Origin describes one of the destination's own objects, to be copied.
	Origin(key entry.Key, etag string, size int64) *Origin
	// CanCopy reports whether the server can copy exactly that version.
	CanCopy(from *Origin) bool
	Copy(ctx context.Context, target Target, from *Origin) (etag string, err error)
	// Delete succeeds if the key is not there.
	Delete(ctx context.Context, key entry.Key) error
}

// Finisher is a destination that leaves some work for later, to do it for many objects at once.
type Finisher interface {
	// Flush makes the writes so far durable. It is called before they are recorded.
	Flush() error
	// Finish is called when there is nothing more to write for now.
	Finish(ctx context.Context) error
}

// Pruner is a destination whose directories exist in their own right.
type Pruner interface {
	// Prune takes away the empty directories above a key that the source does not have, up to one that is spared.
	Prune(ctx context.Context, key entry.Key, spared func(entry.Path) bool) error
	// Clear takes away the directory of a key's name if there are only directories in it, and none is spared.
	Clear(ctx context.Context, key entry.Key, spared func(entry.Path) bool) (cleared bool)
}

// Multipart builds an object from parts. The key shows nothing of it until Complete.
type Multipart interface {
	Begin(ctx context.Context, target Target, upload *entry.Upload) (id string, err error)
	PutPart(ctx context.Context, upload *entry.Upload, number int, body Body) (etag string, err error)
	// CopyPart takes the part from the same range of another object.
	CopyPart(ctx context.Context, upload *entry.Upload, number int, size int64, from *Origin) (etag string, err error)
	// Parts lists what the server holds of an upload, without digests.
	Parts(ctx context.Context, upload *entry.Upload) ([]entry.Part, error)
	// Complete joins upload.Parts; whole is their checksum, where the algorithm has one.
	Complete(ctx context.Context, target Target, upload *entry.Upload, whole entry.Checksum) (etag string, err error)
	// Abort succeeds if the upload is not there. Given an upload with no ID, it
	// aborts what the unanswered request may have begun.
	Abort(ctx context.Context, upload *entry.Upload) error
}

// Target is an object about to be written.
type Target struct {
	Key  entry.Key
	Path entry.Path // in the source
	Meta Meta       // a destination that cannot keep the extended attributes calls its LoseXattrs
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

// Head is all that a destination tells about one object.
type Head struct {
	entry.Object
	Meta Meta
	// Checksums are those of the whole object that the server itself computed.
	Checksums []entry.Checksum
	// Encrypted objects have ETags that only look like MD5s.
	Encrypted bool
	// Open is set if the object is on this machine, and so can be compared byte for byte.
	Open func(context.Context) (*Content, error)
}

// Origin is one version of an object, as the source of a copy on the server.
type Origin struct {
	Account string // the endpoint and credentials that reach it
	Bucket  string
	Key     string // with its prefix
	ETag    string
	Size    int64
}

// Limits is what the engine must know about a destination.
type Limits struct {
	Checksum      entry.Algorithm // the one that it is known to enforce
	MinPartSize   int64
	MaxPartSize   int64
	MaxParts      int
	MaxObjectSize int64
	MaxCopySize   int64 // in one request
	CopiesParts   bool
	MetadataBytes int  // zero is no limit
	Conditional   bool // it is known to enforce Condition.IfAbsent
	// Local is a directory: folders exist in their own right, and listing costs little.
	Local bool
	// MinResendInterval spaces the versions of a file that never goes quiet: cold
	// storage classes charge for each as if it stayed for months.
	MinResendInterval time.Duration
}

var (
	ErrNotFound     = errors.New("no such object")
	ErrNoSuchUpload = errors.New("the server no longer has the upload")
	ErrPrecondition = errors.New("the object is not the one expected")
	ErrDenied       = errors.New("access denied")
	// ErrRejected is for a request that would be refused again as it is.
	ErrRejected = errors.New("the request was rejected")
	// ErrRepeated comes with ErrPrecondition if an earlier try may have got through.
	ErrRepeated = errors.New("the request was repeated")
	ErrArchived = errors.New("the object is archived")
	ErrEmpty    = errors.New("the source holds no objects")
	// ErrThawing is for an archived object that has been asked for and is not ready yet.
	ErrThawing = errors.New("the object is being thawed")
	// ErrNoObject comes from Key for a directory that can have no marker: the top of a bucket.
	ErrNoObject = errors.New("it needs no object")
)
