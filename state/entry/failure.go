package entry

import (
	"errors"
	"fmt"
	"syscall"
)

// Class says how far an error reaches, and so what to do about it.
type Class uint8

const (
	// ThisFile errors fail one path and stop nothing else.
	ThisFile Class = iota
	// ThisEndpoint errors would fail every path: they pause the job.
	ThisEndpoint
	// Transient errors are worth another try.
	Transient
	// Throttled errors ask for another try with fewer requests in flight.
	Throttled
)

func (c Class) String() string {
	// These are the released values of a metric's label.
	return [...]string{"file", "endpoint", "passing", "throttled"}[c]
}

// Failure is an error with its reach and what a user can do about it.
type Failure struct {
	Class Class
	Err   error
	Cure  string
}

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

// WithCure makes an error of class ThisFile that tells the user what to do.
func WithCure(err error, cure string) error { return &Failure{Err: err, Cure: cure} }

// Refusal is WithCure for a cause that is only text.
func Refusal(cause, cure string) error { return WithCure(errors.New(cause), cure) }

func ClassOf(err error) Class {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure.Class
	}
	return ThisFile
}

func CureOf(err error) string {
	// Whichever call runs out of descriptors, its own cure would mislead.
	if errors.Is(err, syscall.EMFILE) {
		return "raise the limit on open files, with ulimit -n or the unit's LimitNOFILE"
	}
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure.Cure
	}
	return ""
}

// Explain renders an error with its cure, safe for one line of a terminal.
func Explain(err error) string {
	if cure := CureOf(err); cure != "" {
		return Printable(fmt.Sprintf("%v; %s", err, cure))
	}
	return Printable(err.Error())
}

// ErrBlocked is for a path in a tree whose way, or place, is taken by another kind of thing.
var ErrBlocked = errors.New("a file or link is where a directory must be, or the reverse")

// ErrExists is for a write into a tree that may replace nothing.
var ErrExists = errors.New("something has appeared under that name")

// What a source can say instead of opening a path.
var (
	ErrAbsent   = errors.New("no longer in the source")
	ErrExcluded = errors.New("excluded")
	// ErrNowDir is also ErrAbsent: a directory has taken a file's name.
	ErrNowDir  = fmt.Errorf("%w: it is a directory now", ErrAbsent)
	ErrChanged = errors.New("it changed while it was being read")
	// ErrBeingWritten is also ErrChanged: the source says that a writer has the file open.
	ErrBeingWritten error = beingWritten{}
)

type beingWritten struct{}

func (beingWritten) Error() string { return "it is still open for writing" }
func (beingWritten) Unwrap() error { return ErrChanged }
