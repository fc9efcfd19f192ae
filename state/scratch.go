package state

import (
	"cmp"
	"database/sql"
	"os"
)

// Scratch tables hold what may outgrow memory and need not outlast the process. Each
// lives in a temporary file that has no name, and is safe for concurrent use.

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

// insertInto adds rows to a scratch table, and returns how many of them were new.
func (r *Reader) insertInto(table, row string, args []any) (added int64, err error) {
	for rows, args := range inBulk(row, args) {
		result, err := r.pool.ExecContext(background, "INSERT OR IGNORE INTO "+table+" VALUES "+rows, args...)
		if err != nil {
			return added, r.describe(err)
		}
		count, _ := result.RowsAffected() // this driver always knows
		added += count
	}
	return added, nil
}
