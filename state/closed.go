package state

import (
	"database/sql"
	"time"

	"sync-agent/state/entry"
)

// A deleted file may have been kept private only by a folder above it. When such a folder is
// opened up, the records of the deleted files below it are closed in its place.

// closeBelow is for a folder that has had these attributes until now. They are remembered
// for a while, since files that left before the change may not have been missed yet.
func (t *tx) closeBelow(dir entry.Path, former entry.Attrs) {
	t.db.anyFormerFolders.Store(true)
	t.exec("INSERT INTO former_folders VALUES (?, ?, ?)", []byte(dir), appendVersion(nil, &entry.Entry{Attrs: former}), packTime(t.began))
	_, until := subtree(dir)
	afterDir, afterName := split(dir)
	for {
		gone := t.records(`WHERE d.path >= ?1 AND d.path < ?3 AND (d.path, f.name) > (?1, ?2) AND f.gone IS NOT NULL
			ORDER BY d.path, f.name LIMIT ?4 + 0`, afterDir, afterName, until, page)
		for i := range gone {
			t.close(&gone[i], former)
		}
		if len(gone) < page {
			return
		}
		afterDir, afterName = split(gone[page-1].Path)
	}
}

// closeAsFormerly is for a path that has just been found gone.
func (t *tx) closeAsFormerly(path entry.Path) {
	if !t.db.anyFormerFolders.Load() {
		return
	}
	for dir := path; dir != entry.Root; {
		dir = dir.Parent()
		for _, former := range t.formerAttrs(dir) {
			if record := t.record(path); record != nil {
				t.close(record, former)
			}
		}
	}
}

func (t *tx) formerAttrs(dir entry.Path) (all []entry.Attrs) {
	if t.err != nil {
		return nil
	}
	var rows *sql.Rows
	rows, t.err = t.db.conn.QueryContext(background, "SELECT attrs FROM former_folders WHERE path = ?", []byte(dir))
	if t.err != nil {
		return nil
	}
	all, t.err = scanAll(rows, func(rows *sql.Rows) (entry.Attrs, error) {
		var packed []byte
		if err := rows.Scan(&packed); err != nil {
			return entry.Attrs{}, err
		}
		folder, err := unpackVersion(dir, packed)
		return folder.Attrs, err
	})
	return all
}

func (t *tx) close(record *entry.Record, folder entry.Attrs) {
	closed := record.Behind(folder)
	if closed == record.Attrs {
		return
	}
	record.Attrs = closed
	record.Recheck = entry.NoRecheck
	t.changeRecord(record.Path, "UPDATE files SET version = ?", versionColumn(record))
	t.note(record, record.Fate())
}

// ForgetFormerFolders drops the attributes that changed before a time by which all scans had ended.
func (db *DB) ForgetFormerFolders(scannedUntil time.Time) error {
	if !db.anyFormerFolders.Load() {
		return nil
	}
	return db.write(func(t *tx) {
		t.exec(`DELETE FROM former_folders WHERE changed < ?1 AND NOT EXISTS (SELECT 1 FROM queue WHERE since <= ?1 AND cause IS NULL
			AND dir >= path AND substr(dir, 1, length(path)) = path)`, packTime(scannedUntil))
		t.noteFormerFolders()
	})
}

func (t *tx) noteFormerFolders() {
	_, found := t.number("SELECT 1 FROM former_folders LIMIT 1")
	t.db.anyFormerFolders.Store(found)
}
