package state

import (
	"database/sql"
	"errors"
	"time"

	"sync-agent/state/entry"
)

// tx is the write connection inside a transaction. Its methods do nothing after
// the first error, which the commit then returns.
type tx struct {
	db      *DB
	dirs    map[entry.Path]int64
	changed map[entry.Path]bool // the directories to summarize anew
	began   time.Time
	// unchanged are new records of which the catalog has all that it would be told.
	unchanged map[*entry.Record]bool
	noted     []byte         // for the journal
	activity  entry.Activity // of what is noted
	err       error
}

// writeBatch is the changes that wait for the same transaction.
type writeBatch struct {
	changes []func(*tx)
	done    chan struct{}
	err     error
}

// WhenFull sets what a write does that fails for lack of space: it calls wait,
// tries again if that says so, and calls it with nil once it has succeeded.
func (db *DB) WhenFull(wait func(cause error) bool) {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.whenFull = wait
}

// write runs change in a transaction, perhaps more than once. All who come while the
// writer is busy share its next one, since a commit costs as much as dozens of rows.
func (db *DB) write(change func(*tx)) error {
	batch, first := db.joinBatch(change)
	if first {
		db.runBatch(batch)
	}
	<-batch.done
	return batch.err
}

func (db *DB) joinBatch(change func(*tx)) (batch *writeBatch, first bool) {
	db.batchMu.Lock()
	defer db.batchMu.Unlock()
	first = db.batch == nil
	if first {
		db.batch = &writeBatch{done: make(chan struct{})}
	}
	db.batch.changes = append(db.batch.changes, change)
	return db.batch, first
}

// runBatch lets others join until the writer is free.
func (db *DB) runBatch(batch *writeBatch) {
	defer close(batch.done)
	db.mu.Lock()
	defer db.mu.Unlock()

	db.batchMu.Lock()
	db.batch = nil
	db.batchMu.Unlock()

	batch.err = db.transact(batch.changes)
}

func (db *DB) transact(changes []func(*tx)) error {
	for waited := false; ; waited = true {
		t := &tx{db: db, dirs: map[entry.Path]int64{}, changed: map[entry.Path]bool{}, began: time.Now()}
		t.exec("BEGIN IMMEDIATE")
		for _, change := range changes {
			change(t)
		}
		t.saveJournal()
		for dir := range t.changed {
			t.summarize(dir)
		}
		t.exec("UPDATE counts SET change = ?", t.nextChange())
		t.exec("COMMIT")
		if t.err == nil {
			db.scheduleSync()
			if waited {
				db.whenFull(nil)
			}
			return nil
		}
		_, _ = db.conn.ExecContext(background, "ROLLBACK") // SQLite may have done so itself
		err := db.describe(t.err)
		if !errors.Is(err, ErrFull) || db.whenFull == nil || !db.whenFull(err) {
			return err
		}
		_, _ = db.conn.ExecContext(background, "PRAGMA wal_checkpoint(TRUNCATE)") // gives space back if it can
	}
}

// exec returns the number of rows changed.
func (t *tx) exec(query string, args ...any) int64 {
	if t.err != nil {
		return 0
	}
	result, err := t.db.conn.ExecContext(background, query, args...)
	if err != nil {
		t.err = err
		return 0
	}
	changed, _ := result.RowsAffected() // this driver always knows
	return changed
}

// execBulk is exec for a statement with a list of rows, which may be long or empty.
func (t *tx) execBulk(before, row, after string, args []any) (changed int64) {
	for rows, args := range inBulk(row, args) {
		changed += t.exec(before+rows+after, args...)
	}
	return changed
}

// number runs a query for one integer.
func (t *tx) number(query string, args ...any) (n int64, found bool) {
	found = t.row(query, args, &n)
	return n, found
}

// row runs a query for at most one row.
func (t *tx) row(query string, args []any, into ...any) (found bool) {
	if t.err != nil {
		return false
	}
	err := t.db.conn.QueryRowContext(background, query, args...).Scan(into...)
	if !errors.Is(err, sql.ErrNoRows) {
		t.err = err
	}
	return err == nil
}

// queryIn is collect for a transaction.
func queryIn[T any](t *tx, scan func(*sql.Rows) (T, error), query string, args ...any) (found []T) {
	if t.err != nil {
		return nil
	}
	var rows *sql.Rows
	rows, t.err = t.db.conn.QueryContext(background, query, args...)
	if t.err == nil {
		found, t.err = scanAll(rows, scan)
	}
	return found
}

func (t *tx) nextChange() int64 {
	t.db.change++
	return t.db.change
}

// Change is a number that every later notice's exceeds.
func (db *DB) Change() int64 {
	db.mu.Lock()
	defer db.mu.Unlock()
	return db.change
}
