package state

import (
	"database/sql"
	"path/filepath"
	"testing"

	"sync-agent/state/entry"
)

func TestAStalledReaderDoesNotKeepTheWALFromBeingEmptied(t *testing.T) {
	db, _ := openFresh(t)
	for _, path := range []entry.Path{"a", "b"} {
		settled(t, db, Outcome{Task: noticed(t, db, path, 1), Record: sentRecord(path, 1)})
	}
	other, err := sql.Open("sqlite3", filepath.Join(db.Dir(), "state.db"))
	succeed(t, err)
	defer other.Close()
	busy := -1
	succeed(t, db.Walk(entry.Root, func([]entry.Record) error {
		noticed(t, db, "meanwhile", 1)
		return other.QueryRowContext(t.Context(), "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, new(int), new(int))
	}))
	if busy != 0 {
		t.Fatalf("the checkpoint was held up (%d)", busy)
	}
}
