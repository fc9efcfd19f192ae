package state

import (
	"database/sql"
	"encoding/json"
	"time"

	"sync-agent/state/entry"
)

// quirksLast is how long they are believed. A server may be upgraded, or a gateway's limit raised.
const quirksLast = 30 * 24 * time.Hour

// Quirks are those that were saved for the remote, unless that was too long ago.
func (r *Reader) Quirks(remote string, now time.Time) (entry.Quirks, error) {
	found, err := first(r, scanQuirks, "SELECT quirks FROM quirks WHERE remote = ? AND found > ?", remote, now.Add(-quirksLast).UnixNano())
	if found == nil {
		return entry.Quirks{}, err
	}
	return *found, nil
}

func scanQuirks(rows *sql.Rows) (quirks entry.Quirks, err error) {
	var text []byte
	if err := rows.Scan(&text); err != nil {
		return quirks, err
	}
	err = json.Unmarshal(text, &quirks)
	return quirks, err
}

func (db *DB) SaveQuirks(remote string, quirks entry.Quirks, now time.Time) error {
	text, err := json.Marshal(quirks)
	if err != nil {
		return err
	}
	return db.write(func(t *tx) {
		t.exec("INSERT OR REPLACE INTO quirks VALUES (?, ?, ?)", remote, now.UnixNano(), string(text))
	})
}
