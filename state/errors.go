package state

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/mattn/go-sqlite3"

	"sync-agent/state/entry"
)

var (
	// ErrState is in every error of this package's SQL: trouble with the state, not with a file.
	ErrState   = errors.New("the state")
	ErrFull    = errors.New("has no room on its disk")
	errDamaged = errors.New("is damaged")
)

func (r *Reader) describe(err error) error {
	if err == nil {
		return nil
	}
	cure := "check that folder's disk and permissions, or choose another with --state"
	failed, _ := errors.AsType[sqlite3.Error](err)
	switch {
	case failed.Code == sqlite3.ErrFull, isNoSpace(failed.SystemErrno), isNoSpace(err):
		err = ErrFull
		cure = "free some space there; nothing is lost"
	case failed.SystemErrno == syscall.EMFILE:
		err = fmt.Errorf("cannot be used: %w", failed.SystemErrno)
	case failed.Code == sqlite3.ErrCorrupt, failed.Code == sqlite3.ErrNotADB, errors.Is(err, errBadRow):
		err = fmt.Errorf("%w (%w)", errDamaged, err)
		cure = "move that folder away and run again: objects already there are recognised, not sent again"
	default:
		err = fmt.Errorf("cannot be used: %w", err)
	}
	return &entry.Failure{Class: entry.ThisEndpoint, Err: fmt.Errorf("%w in %s %w", ErrState, r.dir, err), Cure: cure}
}

func isNoSpace(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
