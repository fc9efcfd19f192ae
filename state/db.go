// Package state is a job's memory, in SQLite: what is at the destination (the
// index), what is waiting (the queue), open uploads and past runs. All SQL is here.
//
// One process at a time writes, under a lock, through one connection; any number
// read. Reads are short and paged, since an open cursor would keep the WAL from
// being reset. A power cut may lose the last commits, which costs only time: a
// scan finds the work again, and every step at the destination is safe to repeat.
package state

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/gofrs/flock"
	"github.com/mattn/go-sqlite3"

	"sync-agent/state/entry"
)

// Reader answers questions about a job's state, also while an agent writes it.
type Reader struct {
	dir  string
	pool *sql.DB
}

// DB is the state, held for writing.
type DB struct {
	*Reader
	lock    *flock.Flock
	created bool   // by this process
	temp    string // a dry run's copy, removed on Close

	mu         sync.Mutex
	writer     *sql.DB
	conn       *sql.Conn
	change     int64
	departures int64
	whenFull   func(cause error) bool

	gatherMu  sync.Mutex
	gathering *gathering

	strangers atomic.Bool // that table may have rows; when not, each file is spared two statements
}

// Queries are short and take no context: to watch one, the driver would start a
// goroutine for every statement and row.
var background = context.Background()

func connect(file string, settings url.Values) (*sql.DB, error) {
	settings.Set("_busy_timeout", "10000")
	settings.Set("_stmt_cache_size", "96")
	settings.Set("_mutex", "no") // database/sql gives a connection to one goroutine at a time
	path := "/" + strings.TrimPrefix(filepath.ToSlash(file), "/")
	return sql.Open("sqlite3", (&url.URL{Scheme: "file", Path: path, RawQuery: settings.Encode()}).String())
}

// collect runs a query to its end, so that no cursor stays open for the caller.
// Queries say "LIMIT ? + 0" because SQLite plans a bare "LIMIT ?" anew for each value.
func collect[T any](r *Reader, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	rows, err := r.pool.QueryContext(background, query, args...)
	if err != nil {
		return nil, r.describe(err)
	}
	all, err := scanAll(rows, scan)
	return all, r.describe(err)
}

func scanAll[T any](rows *sql.Rows, scan func(*sql.Rows) (T, error)) ([]T, error) {
	defer rows.Close()
	var all []T
	for rows.Next() {
		one, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

// first is collect for at most one row. It returns nil for none.
func first[T any](r *Reader, scan func(*sql.Rows) (T, error), query string, args ...any) (*T, error) {
	all, err := collect(r, scan, query, args...)
	if len(all) == 0 {
		return nil, err
	}
	return &all[0], nil
}

func (r *Reader) number(query string, args ...any) (int64, error) {
	var n sql.NullInt64
	err := r.pool.QueryRowContext(background, query, args...).Scan(&n)
	return n.Int64, r.describe(err)
}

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
		err, cure = ErrFull, "free some space there; nothing is lost"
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
