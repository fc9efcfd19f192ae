// Package database gives tests a SQLite database. It is apart from the rig, so that only those tests link SQLite.
package database

import (
	"database/sql"
	"testing"

	_ "github.com/mattn/go-sqlite3" // the driver

	"sync-agent/test/rig"
)

// Open uses a write-ahead log, and closes the database when the test ends.
func Open(t *testing.T, path string) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite3", path+"?_journal_mode=WAL&_synchronous=OFF")
	rig.Must(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}
