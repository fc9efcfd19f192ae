package dir

import (
	"context"
	"io"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// FileSystem is what lies beneath a Destination: a Disk of this machine, or HDFS.
type FileSystem interface {
	Viewer
	Namer
	Drafter
	String() string
	Traits() store.Traits
	Limits() store.Limits
	// Check makes nothing: the root appears with the first thing that goes into it.
	Check(ctx context.Context) error
	FindFolding(ctx context.Context, known entry.Folding) (entry.Folding, error)
	// SyncAtFlush makes the next Flush cover the names in a directory.
	SyncAtFlush(dir entry.Path)
	Flush(ctx context.Context) error
}

// Viewer reads a file system. Its methods sit out an outage, so no write may call them.
type Viewer interface {
	// List scans all that the job's span holds.
	List(ctx context.Context, visitor entry.Visitor) error
	// Scan lists what is below a directory, whatever the span.
	Scan(ctx context.Context, dir entry.Path, visitor entry.Visitor) error
	// ETag is for an entry that the file system has given.
	ETag(*entry.Entry) string
	Head(ctx context.Context, key entry.Key) (*store.Head, error)
	Read(ctx context.Context, object entry.Ref, p []byte, offset int64) error
}

// Namer changes the names in a file system. Like a Drafter, it makes one try of each call, and the Destination
// paces and repeats those. A call fails with entry.ErrAbsent if a directory on the way is missing, with
// entry.ErrBlocked if another kind of thing is in its way, and with entry.ErrExists if it may replace nothing.
type Namer interface {
	// Look is Head, for a write.
	Look(ctx context.Context, key entry.Key) (*store.Head, error)
	// Mkdir makes a directory that has its attributes from its first instant. It is no error if one is there.
	Mkdir(ctx context.Context, dir entry.Path, attrs entry.Attrs) error
	SetDir(ctx context.Context, dir entry.Path, attrs entry.Attrs) (xattrsLost bool, err error)
	// SetDirTime passes over a directory that is not there, or is not the job's to change.
	SetDirTime(dir entry.Path, modTime entry.Time) error
	// Relock gives their modes back to the read-only directories that were opened for a write.
	Relock() error
	Symlink(ctx context.Context, link *entry.Entry, target string, replace bool) (entry.Ref, error)
	// HardLink fails with store.ErrNotLinked if from is not the expected file, or can get no further name.
	HardLink(ctx context.Context, from, to entry.Path, replace bool, isExpected func(*entry.Entry) bool) error
	// Move replaces a file or a link. Expect gets a last look at the one that is moved, and may forbid it.
	Move(ctx context.Context, from, to entry.Path, expect func(*entry.Entry) error) error
	Respell(ctx context.Context, path entry.Path) (entry.Entry, error)
	// Remove takes away a file, a link or an empty directory, and passes over anything else.
	Remove(ctx context.Context, path entry.Path) error
}

// Drafter makes files under temporary names. A path has one draft at most, and a new one takes its place.
type Drafter interface {
	Create(ctx context.Context, path entry.Path, size int64) (WholeDraft, error)
	// Begin makes a draft that is written in parts.
	Begin(ctx context.Context, path entry.Path) (id string, err error)
	// Reopen fails with entry.ErrAbsent unless the upload's own draft is there.
	Reopen(ctx context.Context, upload *entry.Upload) (PartedDraft, error)
	// Discard removes the path's draft, if it has one. It fails with entry.ErrAbsent if the path's folder is missing.
	Discard(ctx context.Context, path entry.Path) error
}

// Fill writes all the bytes of a file or a part, and returns their ETag. If it fails, they do not count.
type Fill func(io.Writer) (etag string, err error)

// Draft is a file that has no real name yet.
type Draft interface {
	// Commit gives the file its attributes and then its name. The time is nil if the source states none.
	Commit(ctx context.Context, attrs entry.Attrs, modTime *entry.Time, replace bool) (store.Written, error)
	// Close keeps a draft that is not committed.
	Close() error
}

type WholeDraft interface {
	Draft
	Write(ctx context.Context, fill Fill) error
}

type PartedDraft interface {
	Draft
	WritePart(ctx context.Context, number int, size int64, fill Fill) error
	// Parts lists those that are whole.
	Parts(ctx context.Context) ([]entry.Part, error)
}
