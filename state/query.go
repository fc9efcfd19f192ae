package state

import (
	"context"
	"database/sql"
	"net/url"
	"path/filepath"
	"strings"
)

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

// exists reports whether a query gives any row.
func (r *Reader) exists(query string, args ...any) (bool, error) {
	found, err := r.number("SELECT EXISTS ("+query+")", args...)
	return found == 1, err
}
