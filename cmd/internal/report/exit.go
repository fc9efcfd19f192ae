package report

import (
	"errors"
	"slices"
	"strconv"

	"sync-agent/state"
	"sync-agent/syncer"
	"sync-agent/syncer/pace"
)

// Exit is a process's exit code. As an error it means that the message has been printed already.
type Exit int

const (
	Done        Exit = 0
	CouldNotRun Exit = 1
	Usage       Exit = 2
	Incomplete  Exit = 3
	Interrupted Exit = 130
)

func (e Exit) Error() string { return "exit " + strconv.Itoa(int(e)) }

// Err is nil for Done.
func (e Exit) Err() error {
	if e == Done {
		return nil
	}
	return e
}

// Worst is the code of a command that had several jobs.
func Worst(codes ...Exit) Exit {
	for _, code := range []Exit{Interrupted, Usage, CouldNotRun, Incomplete} {
		if slices.Contains(codes, code) {
			return code
		}
	}
	return Done
}

// ErrInterrupted is the cause with which a signal ends a command's context.
var ErrInterrupted = errors.New("interrupted")

func ExitOf(summary *syncer.Summary) Exit {
	switch {
	case errors.Is(summary.Err, ErrInterrupted):
		return Interrupted
	case !summary.Started, errors.Is(summary.Err, state.ErrState), errors.Is(summary.Err, pace.ErrHopeless):
		return CouldNotRun
	case summary.Err != nil, !summary.Counts.Complete():
		return Incomplete
	}
	return Done
}
