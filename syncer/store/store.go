// Package store says what the engine needs from the places it reads and writes,
// and how a path and its attributes become a key and its metadata.
//
// A Source lists and opens; a Destination holds whole objects under keys. The
// packages below this one put a bucket, a directory or a list of URLs behind
// them. Each retries its own transient faults, so an error that comes out is final.
//
// The engine never asks what kind of store it has. It reads the store's Traits.
package store

import (
	"context"
	"time"

	"sync-agent/state/entry"
)

// Traits are the ways in which stores differ.
type Traits struct {
	// Hierarchical stores have folders in their own right, and a name is a file, a
	// link or a folder, never two of them. A write goes through a temporary file.
	Hierarchical bool
	// KeepsMetadata is true of a bucket. Its objects can carry the ID of the job that
	// wrote them, and a file, a link and a folder of one name have three keys.
	KeepsMetadata bool
	// FlatKeys is true of a bucket that is known to hold and list "a" beside "a/b".
	FlatKeys bool
	// NestsKeys is true of a bucket that is known not to: it refuses one of the two, or hides it.
	NestsKeys bool
	// CheapToReread stores charge nothing for a listing or a read, and so are looked at rather than trusted.
	CheapToReread bool
	// ETagIsContent says that an ETag in the form of an MD5 is meant to be one.
	ETagIsContent bool
	// ListsDeletedMarkers is true of a server that, in a bucket with versions, goes on listing a folder's marker once it is deleted.
	ListsDeletedMarkers bool
	// Conditional stores are known to enforce Condition.IfAbsent.
	Conditional bool
	// CreatesUnseen stores may get a write with Condition.IfAbsent before they are checked or listed:
	// it can neither replace an object nor hide one, and the store refuses it if the bucket is another owner's.
	CreatesUnseen bool
	// OwnersByName stores have no numbers for owners and groups.
	OwnersByName bool
	// TimeGrain is what a store cuts a file's time down to. It is under a second, and zero for none.
	TimeGrain time.Duration
}

// Limits are the sizes that a destination takes.
type Limits struct {
	Checksum    entry.Algorithm // the one that it is known to enforce
	MinPartSize int64
	MaxPartSize int64
	// LargestBody is what a gateway is thought to let through, or zero. It falls after ErrTooLarge.
	LargestBody   int64
	MaxParts      int
	MaxObjectSize int64
	MaxCopySize   int64 // in one request
	CopiesParts   bool
	// StreamsParts says that a part may come with a Body.LateCRC, as bytes that are read only once.
	StreamsParts  bool
	MetadataBytes int // zero is no limit
	// MinResendInterval spaces the versions of a file that never goes quiet: cold
	// storage classes charge for each as if it stayed for months.
	MinResendInterval time.Duration
}

// Source is what a job reads.
type Source interface {
	Traits() Traits
	// Check fails quickly if the source cannot be used at all.
	Check(ctx context.Context) error
	Scan(ctx context.Context, scope entry.Scope, visitor entry.Visitor) error
	// Open fails with entry.ErrAbsent or entry.ErrExcluded where those apply. The
	// size that a listing gave, or entry.UnknownSize, is only a hint.
	Open(ctx context.Context, path entry.Path, size int64) (*Content, error)
	// HasFolder reports whether the source has the folder, or anything in it.
	HasFolder(ctx context.Context, dir entry.Path) (bool, error)
}

// Destination is what a job writes.
type Destination interface {
	Reader
	Writer
	Multipart
	Traits() Traits
	Limits() Limits
	// Check fails quickly if the destination cannot be used at all.
	Check(ctx context.Context) error
	// KeepsVersions reports whether an object that is replaced now stays as a version. It may take a request.
	KeepsVersions(ctx context.Context) (bool, error)
	// Key names the object for an entry, or says why it can have none. Meta is as in Content.
	Key(e *entry.Entry, meta *Meta) (entry.Key, error)
	// FindFolding adds to what is known of which names the destination takes for one.
	// The sample is the key of an object that is there. If it is empty, the store
	// answers only as far as it can without a request over the network.
	FindFolding(ctx context.Context, known entry.Folding, sample entry.Key) (entry.Folding, error)
	// Folders is nil unless the destination is Hierarchical.
	Folders() Folders
	// BatchDeleter is nil unless the destination can delete many objects with one request.
	BatchDeleter() BatchDeleter
}

// Reader is the part of a destination that changes nothing.
type Reader interface {
	// List calls visit, from several goroutines, with every object, in no order.
	List(ctx context.Context, visit func([]entry.Object) error) error
	// Head fails with ErrNotFound if the key holds nothing.
	Head(ctx context.Context, key entry.Key) (*Head, error)
	// Read fills p from exactly that object, or fails with ErrPrecondition or ErrNotFound.
	Read(ctx context.Context, object entry.Ref, p []byte, offset int64) error
}

// Writer stores and removes whole objects.
type Writer interface {
	Put(ctx context.Context, target Target, body Body) (Written, error)
	// Origin describes one of the destination's own objects, to be copied.
	Origin(object entry.Ref, size int64) *Origin
	// CanCopy reports whether the server can copy exactly that version.
	CanCopy(from *Origin) bool
	Copy(ctx context.Context, target Target, from *Origin) (Written, error)
	// Move gives exactly that object another key, with all its metadata, and replaces
	// whatever is there. Unless it succeeds, the object is still at its old key.
	Move(ctx context.Context, object *Head, to entry.Key) error
	// Delete succeeds if the key is not there.
	Delete(ctx context.Context, key entry.Key) error
	// Clear removes the folder that has a file's name, if there are only folders in it and none is spared.
	// It removes no object's bytes, and reports whether the name is free of a folder now.
	Clear(ctx context.Context, key entry.Key, spared func(entry.Path) bool) (free bool, err error)
	// Flush makes the writes so far durable. After a failure, the next call covers them too.
	Flush(ctx context.Context) error
	// Finish is called when there is nothing more to write for now.
	Finish(ctx context.Context) error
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
	Complete(ctx context.Context, target Target, upload *entry.Upload, whole entry.Checksum) (Written, error)
	// Abort succeeds if the upload is not there. Given an upload with no ID, it
	// removes whatever an interrupted write to that key may have begun.
	Abort(ctx context.Context, upload *entry.Upload) error
}

// Folders is what only a hierarchical destination can do. None of its methods removes a file, unless to replace it.
type Folders interface {
	// Prune removes the empty folders above a key that the source does not have, up to one that is spared.
	Prune(ctx context.Context, key entry.Key, spared func(entry.Path) bool) error
	// Respell is for a destination that folds names. It gives the file or folder that
	// answers to the key the very spelling of the key's last name.
	Respell(ctx context.Context, key entry.Key) (entry.Ref, error)
	// SyncAtFlush makes the next Flush cover the name of something that was found in place.
	SyncAtFlush(key entry.Key)
	// HardLink makes the target another name of exactly that file, or fails with ErrNotLinked and changes nothing.
	HardLink(ctx context.Context, target Target, file entry.Ref) (Written, error)
	// SetTime gives a folder its mtime, if it is there and the job may change it.
	SetTime(folder entry.Key, modTime entry.Time) error
}
