package state

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"sync-agent/state/entry"
)

// Snapshot is a note of a snapshot of the source that may exist, and is yet to be released.
type Snapshot struct {
	Name string
	// Folder is absolute. It is empty until the snapshot has been made.
	Folder entry.Path
	// Release is the command of that time, for a job that has none any more.
	Release []string
	// Failures counts the tries to release it.
	Failures int
}

// snapshotsFile is beside the database, whose commits do not wait for the disk.
func (db *DB) snapshotsFile() string { return filepath.Join(db.dir, "snapshots.json") }

// Snapshots returns the notes, oldest first.
func (db *DB) Snapshots() (notes []Snapshot, err error) {
	text, err := os.ReadFile(db.snapshotsFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &notes)
	}
	return notes, db.describe(err)
}

// SaveSnapshots replaces the notes. When it returns, they outlast a power cut.
func (db *DB) SaveSnapshots(notes []Snapshot) error {
	if len(notes) == 0 {
		return db.describe(os.RemoveAll(db.snapshotsFile()))
	}
	text, _ := json.Marshal(notes) // plain values always marshal
	draft, err := os.OpenFile(db.snapshotsFile()+".new", os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return db.describe(err)
	}
	_, err = draft.Write(text)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return db.describe(err)
	}
	if err := os.Rename(draft.Name(), db.snapshotsFile()); err != nil {
		return db.describe(err)
	}
	syncPath(db.dir, os.O_RDONLY)
	syncPath(filepath.Dir(db.dir), os.O_RDONLY)
	return nil
}

func (db *DB) mayHaveSnapshots() bool {
	notes, err := db.Snapshots()
	return len(notes) > 0 || err != nil
}
