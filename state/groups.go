package state

import (
	"cmp"
	"database/sql"
	"os"
	"strings"

	"sync-agent/state/entry"
)

// Groups gathers values under keys, however many there are, and gives them back
// in key order. Like an Inventory it lives in a temporary file that has no name,
// and is safe for concurrent use.
type Groups struct{ scratch *Reader }

// rowsPerInsert spreads the cost of a statement, which is several times that of a row.
const rowsPerInsert = 128

func NewGroups() (*Groups, error) {
	scratch, err := newScratch("pairs (key BLOB, value BLOB, PRIMARY KEY (key, value))")
	if err != nil {
		return nil, err
	}
	return &Groups{scratch}, nil
}

// newScratch makes a temporary database with one table.
func newScratch(table string) (*Reader, error) {
	pool, err := sql.Open("sqlite3", "file:?_journal_mode=OFF&_cache_size=-8192&_stmt_cache_size=16&_mutex=no")
	// Errors name the folder that SQLite picks, which is not Go's.
	dir := cmp.Or(os.Getenv("SQLITE_TMPDIR"), os.Getenv("TMPDIR"), os.Getenv("TMP"), os.Getenv("TEMP"), "/var/tmp")
	scratch := &Reader{dir: dir, pool: pool}
	if err != nil {
		return nil, scratch.describe(err)
	}
	pool.SetMaxOpenConns(1) // the database belongs to its connection
	if _, err = pool.ExecContext(background, "CREATE TABLE "+table+" WITHOUT ROWID; BEGIN"); err != nil {
		pool.Close()
		return nil, scratch.describe(err)
	}
	return scratch, nil
}

func (g *Groups) Close() error { return g.scratch.Close() }

// Add takes pairs of a key and a value. A pair that is there already is dropped.
func (g *Groups) Add(pairs ...[2]string) error {
	args := make([]any, 0, 2*min(len(pairs), rowsPerInsert))
	for len(pairs) > 0 {
		// Only a few shapes of statement, so that all stay prepared.
		rows := rowsPerInsert
		for rows > len(pairs) {
			rows /= 2
		}
		args = args[:0]
		for _, pair := range pairs[:rows] {
			args = append(args, []byte(pair[0]), []byte(pair[1]))
		}
		query := "INSERT OR IGNORE INTO pairs VALUES (?, ?)" + strings.Repeat(", (?, ?)", rows-1)
		if _, err := g.scratch.pool.ExecContext(background, query, args...); err != nil {
			return g.scratch.describe(err)
		}
		pairs = pairs[rows:]
	}
	return nil
}

// Get returns a key's values in order. So that memory stays flat when everything
// has one key, it gives only the last and a page of the first.
func (g *Groups) Get(key string) ([]string, error) {
	scan := func(rows *sql.Rows) (value string, err error) {
		err = rows.Scan(&value)
		return value, err
	}
	values, err := collect(g.scratch, scan, "SELECT value FROM pairs WHERE key = ? ORDER BY value LIMIT ? + 0", []byte(key), page)
	if len(values) < page {
		return values, err
	}
	last, err := collect(g.scratch, scan, "SELECT value FROM pairs WHERE key = ? AND value > ? ORDER BY value DESC LIMIT 1", []byte(key), []byte(values[page-1]))
	return append(values, last...), err
}

// HasBelow reports whether any longer key starts with dir, which ends in a slash.
func (g *Groups) HasBelow(dir string) (bool, error) {
	from, until := subtree(entry.Path(dir))
	found, err := g.scratch.number("SELECT EXISTS (SELECT 1 FROM pairs WHERE key > ? AND key < ?)", from, until)
	return found == 1, err
}

// Each visits every key, in order, with what Get returns.
func (g *Groups) Each(visit func(key string, values []string) error) error {
	for from := []byte{}; ; {
		pairs, err := collect(g.scratch, scanPair, "SELECT key, value FROM pairs WHERE key >= ? ORDER BY key, value LIMIT ? + 0", from, page)
		if err != nil || len(pairs) == 0 {
			return err
		}
		values, start := make([]string, len(pairs)), 0
		for i, pair := range pairs[:len(pairs)-1] {
			if values[i] = pair[1]; pair[0] != pairs[i+1][0] {
				if err := visit(pair[0], values[start:i+1]); err != nil {
					return err
				}
				start = i + 1
			}
		}
		last := pairs[len(pairs)-1][0] // its values may go on after the page
		if values, err = g.Get(last); err == nil {
			err = visit(last, values)
		}
		if err != nil {
			return err
		}
		from = append([]byte(last), 0)
	}
}

func scanPair(rows *sql.Rows) (pair [2]string, err error) {
	err = rows.Scan(&pair[0], &pair[1])
	return pair, err
}
