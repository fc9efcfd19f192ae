// Package events is how a job tells what it does. The engine prints nothing: it
// hands each event to an Observer, and a Tracker keeps the run's figures from them.
package events

import (
	"time"

	"sync-agent/state/entry"
)

// Observer hears all that a job does, from many goroutines. It must not block for long.
type Observer interface {
	File(File)
	Note(Note)
}

// File says what became of a path. An OK is told only once it is committed.
type File struct {
	Path    entry.Path
	Status  entry.Status
	Key     entry.Key // empty unless the path was opened
	Size    int64
	Sent    int64 // bytes
	ModTime time.Time
	Took    time.Duration
	Detail  Detail
	// Dropped names the headers, metadata and the like that the destination could not keep.
	Dropped []string
	// Reason is why the path was sent, kept or deleted, in the words of the step that did it.
	Reason   string
	Replaces bool  // an OK whose key held an object before
	Repeated bool  // a Fail that the daemon has told and counted before
	Err      error // for Fail and Pending
}

// IsIncomplete reports whether the bytes have arrived without something that belongs to them.
func (f *File) IsIncomplete() bool { return f.Detail == XattrsDropped || len(f.Dropped) > 0 }

// Detail refines a status.
type Detail string

const (
	Adopted       Detail = "adopted"
	Copied        Detail = "copied"
	Kept          Detail = "kept"
	TooYoung      Detail = "too_young"
	XattrsDropped Detail = "xattrs_dropped"
)

// Note is news of the job as a whole.
type Note struct {
	Kind NoteKind
	Text string
}

type NoteKind uint8

const (
	Info NoteKind = iota
	Warning
	// Trouble stops all or part of the job until a Recovery.
	Trouble
	Recovery
)

// Nobody is the Observer of work that is not to be told of.
type Nobody struct{}

func (Nobody) File(File) {}
func (Nobody) Note(Note) {}
