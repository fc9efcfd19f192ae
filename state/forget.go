package state

import (
	"errors"
	"os"
	"path/filepath"
)

// IsRunning reports whether a state could not be had because an agent holds its lock.
func IsRunning(err error) bool { return errors.Is(err, errLocked) }

// Forget removes a job's folder, unless an agent runs the job. The state need not be readable.
func Forget(dir string) error {
	db := newDB(dir)
	if err := db.takeLock(); err != nil {
		return err
	}
	// The database goes first, so that what a crash leaves is no state.
	err := os.Remove(db.file())
	if err == nil {
		err = removeAllBut(dir, filepath.Base(db.lock.Path()))
	}
	if err == nil {
		err = os.RemoveAll(proofsBeside(dir))
	}
	if err := errors.Join(err, db.lock.Unlock()); err != nil {
		return db.describe(err)
	}
	// Windows cannot remove the lock while it is held. An agent that starts just now keeps the folder.
	_ = os.Remove(db.lock.Path())
	_ = os.Remove(dir)
	return nil
}

func removeAllBut(dir, spared string) error {
	children, err := os.ReadDir(dir)
	for _, child := range children {
		if child.Name() != spared {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, child.Name())))
		}
	}
	return err
}
