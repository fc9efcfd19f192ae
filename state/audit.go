package state

import (
	"time"

	"sync-agent/state/entry"
)

// Doubt marks records that the destination does not bear out, and queues their paths.
func (db *DB) Doubt(records []entry.Record) error {
	if len(records) == 0 {
		return nil
	}
	notices := make([]Notice, len(records))
	err := db.write(func(t *tx) {
		for i := range records {
			t.doubtObject(records[i].Path)
			notices[i] = Notice{Path: records[i].Path, Size: records[i].Size}
		}
	})
	if err != nil {
		return err
	}
	return db.Enqueue(notices)
}

// FinishAudit keeps what is left of a listing, once the records' own objects have
// been taken out of it, as the strangers at the destination.
func (db *DB) FinishAudit(rest *Inventory, now time.Time) error {
	// Until the table is whole again, a crash must lead to another audit.
	err := db.write(func(t *tx) {
		t.exec("UPDATE job SET audited = 0")
		t.exec("DELETE FROM strangers")
	})
	if err != nil {
		return err
	}
	err = rest.Each(func(objects []entry.Object) error {
		db.strangers.Store(true)
		var args []any
		for _, object := range objects {
			args = append(args, []byte(object.Key), object.Size, object.ETag, object.Modified.Unix())
		}
		return db.write(func(t *tx) { t.execBulk("INSERT INTO strangers VALUES ", "(?, ?, ?, ?)", "", args) })
	})
	if err != nil {
		return err
	}
	return db.write(func(t *tx) {
		t.exec("UPDATE job SET audited = ?", packTime(now))
		t.noteStrangers()
	})
}

func (t *tx) noteStrangers() {
	_, found := t.number("SELECT 1 FROM strangers LIMIT 1")
	t.db.strangers.Store(found)
}

func (db *DB) HasStrangers() bool { return db.strangers.Load() }

// Stranger returns what the last listing showed under a key without a record, or nil.
func (db *DB) Stranger(key entry.Key) (*entry.Object, error) {
	if !db.HasStrangers() {
		return nil, nil
	}
	return first(db.Reader, scanObject, "SELECT key, size, etag, modified, 0 FROM strangers WHERE key = ?", []byte(key))
}
