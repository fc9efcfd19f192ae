package syncer

import (
	"fmt"
	"time"

	"sync-agent/state/entry"
)

// Observer hears all that a job does, from many goroutines. It must not block for long.
type Observer interface {
	File(FileEvent)
	Note(Note)
}

// FileEvent says what became of a path. An OK is told only once it is committed.
type FileEvent struct {
	Path     entry.Path
	Status   entry.Status
	Key      entry.Key // empty unless the path was opened
	Size     int64
	Sent     int64 // bytes
	ModTime  time.Time
	Took     time.Duration
	Detail   Detail
	Repeated bool  // a Fail that the daemon has told and counted before
	Err      error // for Fail and Pending
}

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

func (e *Engine) note(kind NoteKind, format string, args ...any) {
	e.Observer.Note(Note{Kind: kind, Text: fmt.Sprintf(format, args...)})
}
