package state

import (
	"database/sql"

	"sync-agent/state/entry"
)

// Dispute notes an object that has been found in a recorded one's place. A new record for the key ends that.
func (db *DB) Dispute(key entry.Key, etag string) error {
	db.anyDisputed.Store(true)
	return db.write(func(t *tx) { t.exec("INSERT OR REPLACE INTO disputed VALUES (?, ?)", []byte(key), etag) })
}

// Disputed returns the ETag that Dispute has noted for the key, or "".
func (db *DB) Disputed(key entry.Key) (string, error) {
	if !db.anyDisputed.Load() {
		return "", nil
	}
	scan := func(rows *sql.Rows) (etag string, err error) {
		err = rows.Scan(&etag)
		return etag, err
	}
	etag, err := first(db.Reader, scan, "SELECT etag FROM disputed WHERE key = ?", []byte(key))
	if etag == nil {
		return "", err
	}
	return *etag, nil
}

func (t *tx) noteDisputes() {
	_, found := t.number("SELECT 1 FROM disputed LIMIT 1")
	t.db.anyDisputed.Store(found)
}

// SharesObjects reports whether any recorded object is another job's, which may replace or delete it.
func (r *Reader) SharesObjects() (bool, error) {
	return r.exists("SELECT 1 FROM files INDEXED BY files_of_others WHERE owner IS NOT NULL AND name != x'' AND gone IS NULL")
}
