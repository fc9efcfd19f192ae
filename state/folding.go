package state

import (
	"sync-agent/state/entry"
)

// Folding is what is known of which names the destination takes for one.
func (db *DB) Folding() entry.Folding { return *db.folding.Load() }

// SaveFolding remembers it, and files each record under its folded key.
func (db *DB) SaveFolding(folding entry.Folding) error {
	db.foldingMu.Lock()
	defer db.foldingMu.Unlock()
	// From here on, new records get their folded keys as they are written.
	before := db.folding.Swap(&folding)
	if before.Any() || folding.Any() {
		if err := db.Walk(entry.Root, db.refold); err != nil {
			return err
		}
	}
	// Last, so that after a crash it is found out again.
	return db.write(func(t *tx) {
		t.exec("UPDATE job SET folds_case = ?, folds_unicode = ?", int64(folding.Case), int64(folding.Unicode))
	})
}

func (db *DB) refold(records []entry.Record) error {
	return db.write(func(t *tx) {
		for i := range records {
			t.changeRecord(records[i].Path, "UPDATE files SET folded = ?", db.foldedColumn(&records[i]))
		}
	})
}

// foldedColumn is nil unless folding changes the record's key.
func (db *DB) foldedColumn(record *entry.Record) []byte {
	folding := db.Folding()
	if !folding.Any() || !record.HasObject() {
		return nil
	}
	if folded := folding.Fold(record.Key); folded != record.Key {
		return []byte(folded)
	}
	return nil
}

// KeyHolders returns the records whose objects answer to this key. There is more than
// one only if the destination folds names.
func (db *DB) KeyHolders(key entry.Key) ([]entry.Record, error) {
	folded := db.Folding().Fold(key)
	dir, name := split(entry.Path(folded))
	return collect(db.Reader, scanRecord,
		selectRecords+"WHERE f.key = ?1 AND f.etag IS NOT NULL UNION ALL "+
			selectRecords+"WHERE f.folded = ?1 UNION ALL "+
			selectRecords+"WHERE d.path = ?2 AND f.name = ?3 AND f.key IS NULL AND f.etag IS NOT NULL",
		[]byte(folded), dir, name)
}
