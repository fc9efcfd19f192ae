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
