package dir

import (
	"errors"
	"fmt"
	"syscall"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/watcher/localfs"
)

// classify gives an error from a write its reach and its cure.
func classify(err error) error {
	_, classified := errors.AsType[*entry.Failure](err)
	if err == nil || classified || isAny(err, store.ErrPrecondition, store.ErrNotFound) {
		return err
	}
	failure := &entry.Failure{Err: fmt.Errorf("write: %w", err), Cure: "check the destination's permissions and its disk"}
	switch {
	case errors.Is(err, entry.ErrExists):
		failure.Err = fmt.Errorf("%w: %w", store.ErrPrecondition, err)
	case errors.Is(err, entry.ErrBlocked):
		// A file that became a directory may be on its way out at this moment.
		failure.Class = entry.Transient
		failure.Cure = "remove what is in the way at the destination, or exclude one of the two"
	case isAny(err, syscall.ENOSPC, syscall.EDQUOT):
		failure.Class = entry.ThisEndpoint
		failure.Cure = "free some space at the destination"
	case isAny(err, syscall.EROFS, syscall.ENOTCONN, syscall.ESTALE):
		failure.Class = entry.ThisEndpoint
		failure.Cure = "check the destination's mount"
	case errors.Is(err, localfs.ErrNotSynced):
		// A network file system fails so when its server is slow to answer.
		failure.Class = entry.Transient
	}
	return failure
}

// final is classify for an error that must not be retried.
func final(err error) error {
	return entry.WithCure(fmt.Errorf("write: %w", err), entry.CureOf(classify(err)))
}

func isAny(err error, targets ...error) bool {
	for _, target := range targets {
		if errors.Is(err, target) {
			return true
		}
	}
	return false
}
