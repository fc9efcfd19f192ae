package state

import (
	"database/sql"
	"fmt"
)

// LimitCaches has all the process's databases reuse their cached pages once SQLite holds so many bytes.
func LimitCaches(bytes int64) error {
	pool, err := sql.Open("sqlite3", ":memory:")
	if err != nil {
		return err
	}
	defer pool.Close()
	_, err = pool.ExecContext(background, fmt.Sprint("PRAGMA soft_heap_limit = ", bytes))
	return err
}
