package state

import "sync-agent/state/entry"

// WalkFolders visits the records of all folders, and reads no file's.
func (r *Reader) WalkFolders(visit func(*entry.Record)) error {
	from := entry.Root
	for {
		records, err := collect(r, scanRecord, selectRecords+"WHERE d.path >= ? AND f.name = x'' ORDER BY d.path LIMIT ? + 0",
			[]byte(from), page)
		for i := range records {
			visit(&records[i])
		}
		if err != nil || len(records) < page {
			return err
		}
		from = records[page-1].Path + "\x00"
	}
}

// IsReversed reports whether MarkReversed has ever been called for this job.
func (r *Reader) IsReversed() (bool, error) { return r.exists("SELECT 1 FROM reversed") }

// MarkReversed notes that the source's objects were made from the files of the destination.
func (db *DB) MarkReversed() error {
	return db.write(func(t *tx) { t.exec("INSERT OR IGNORE INTO reversed VALUES (1)") })
}

// IsRefilling reports whether the job has found its destination directory empty, and has not finished a pass since.
func (r *Reader) IsRefilling() (bool, error) { return r.exists("SELECT 1 FROM refilling") }

func (db *DB) BeginRefill() error {
	return db.write(func(t *tx) {
		t.exec("INSERT OR IGNORE INTO refilling VALUES (1)")
		t.exec("DELETE FROM reversed")
	})
}

func (db *DB) EndRefill() error {
	return db.write(func(t *tx) { t.exec("DELETE FROM refilling") })
}
