package state

import (
	"os"
	"path/filepath"
	"time"
)

// In WAL mode, SQLite either waits for the disk at every commit or only at checkpoints, which may be
// hours apart. So commits do not wait, and the WAL is synced a moment later, beside the writer.

// syncDelay is about how much work a power cut can undo.
const syncDelay = time.Second

// scheduleSync is called after each commit, with db.mu held.
func (db *DB) scheduleSync() {
	if db.syncTimer == nil && !db.throwaway {
		db.syncTimer = time.AfterFunc(syncDelay, db.syncCommits)
	}
}

func (db *DB) syncCommits() {
	db.mu.Lock()
	if db.syncTimer == nil {
		db.mu.Unlock()
		return // the state has been closed
	}
	db.syncTimer = nil
	needsFirstSync := db.created && !db.fileSynced
	if needsFirstSync {
		db.syncNewFile()
	}
	db.mu.Unlock()

	db.syncWAL()
	if needsFirstSync {
		syncPath(db.dir, os.O_RDONLY)
		syncPath(filepath.Dir(db.dir), os.O_RDONLY)
	}
}

// syncNewFile gets the database's header onto the disk: SQLite discards a WAL that it finds beside an empty file.
// It takes a checkpoint, because closing a descriptor of our own for that file would drop SQLite's locks.
func (db *DB) syncNewFile() {
	var busy, frames, copied int
	err := db.conn.QueryRowContext(background, "PRAGMA wal_checkpoint(FULL)").Scan(&busy, &frames, &copied)
	db.fileSynced = err == nil && busy == 0
}

func (db *DB) syncWAL() { syncPath(db.file()+"-wal", os.O_RDWR) }

// cancelSync is called before the connections are closed, and reports whether any commit is not synced yet.
func (db *DB) cancelSync() (wasDue bool) {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.syncTimer == nil {
		return false
	}
	db.syncTimer.Stop()
	db.syncTimer = nil
	return true
}

// syncPath reports nothing: a disk that fails here also fails SQLite's next checkpoint.
func syncPath(path string, mode int) {
	if file, err := os.OpenFile(path, mode, 0); err == nil {
		_ = file.Sync()
		file.Close()
	}
}
