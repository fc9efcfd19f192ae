package localfs

import (
	"errors"
	"fmt"
	"io/fs"

	"sync-agent/state/entry"
	"sync-agent/watcher/filter"
)

// Exclusion is the error for a path that the job leaves out, with the reason.
type Exclusion struct{ Why filter.Exclusion }

func (e Exclusion) Error() string { return string(e.Why) }
func (e Exclusion) Unwrap() error { return entry.ErrExcluded }

func excluded(why filter.Exclusion) error { return Exclusion{Why: why} }

const (
	specialFile filter.Exclusion = "it is a socket, pipe or device"
	skippedLink filter.Exclusion = "it is a link, and symlinks is set to skip"
)

// describe turns the system's error into the one that the engine acts on.
func describe(action string, err error) error {
	switch {
	case errors.Is(err, entry.ErrExcluded), errors.Is(err, entry.ErrAbsent), entry.CureOf(err) != "":
		return err
	case isAbsent(err):
		return entry.ErrAbsent
	case errors.Is(err, fs.ErrPermission):
		return entry.WithCure(fmt.Errorf("%s: %w", action, reason(err)), "let the agent's user read it, or exclude it")
	}
	return entry.WithCure(fmt.Errorf("%s: %w", action, reason(err)), "check the file and its disk, or exclude it")
}

// reason drops the path from an error, since reports show the path beside it.
func reason(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
