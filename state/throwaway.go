package state

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/mattn/go-sqlite3"
)

// OpenCopy gives a throwaway copy of the job's state, or an empty state, for a dry run.
func OpenCopy(opts Options) (*DB, error) {
	return openThrowaway(opts, func(temp string) error { return copyState(opts.Dir(opts.StateDir), temp) })
}

// OpenBlank is OpenCopy for a run that must trust no record.
func OpenBlank(opts Options) (*DB, error) {
	return openThrowaway(opts, func(string) error { return nil })
}

func openThrowaway(opts Options, fill func(temp string) error) (*DB, error) {
	temp, err := os.MkdirTemp("", "sync-agent-")
	if err != nil {
		return nil, fmt.Errorf("make a folder for this run's state: %w", err)
	}
	if err := fill(temp); err != nil {
		return nil, errors.Join(err, os.RemoveAll(temp))
	}
	db := newDB(temp)
	db.throwaway = true
	if _, err := openFor(db, opts); err != nil {
		return nil, errors.Join(err, os.RemoveAll(temp))
	}
	return db, nil
}

func copyState(fromDir, toDir string) error {
	if !hasState(fromDir) {
		return nil
	}
	original := &Reader{dir: fromDir}
	if err := original.connectReaders(url.Values{"mode": {"rw"}}); err != nil {
		return err
	}
	defer original.Close()
	duplicate, err := connect(filepath.Join(toDir, fileName), url.Values{"_synchronous": {"OFF"}, "_journal_mode": {"OFF"}})
	if err != nil {
		return original.describe(err)
	}
	defer duplicate.Close()
	err = withDriver(original.pool, func(from *sqlite3.SQLiteConn) error {
		return withDriver(duplicate, func(to *sqlite3.SQLiteConn) error { return copyPages(from, to) })
	})
	return original.describe(err)
}

func withDriver(pool *sql.DB, use func(*sqlite3.SQLiteConn) error) error {
	conn, err := pool.Conn(background)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(driver any) error { return use(driver.(*sqlite3.SQLiteConn)) })
}

// copyPages takes all in one step, and so as of one moment. VACUUM INTO would build each table anew, and sync the copy.
func copyPages(from, to *sqlite3.SQLiteConn) error {
	backup, err := to.Backup("main", from, "main")
	if err != nil {
		return err
	}
	const allPages = -1
	done, err := backup.Step(allPages)
	if err == nil && !done {
		err = sqlite3.Error{Code: sqlite3.ErrBusy}
	}
	return errors.Join(err, backup.Finish())
}
