package state

import (
	"bytes"
	"database/sql"
	"time"

	"sync-agent/state/entry"
)

// The journal holds the changes to the index that the catalog does not have yet. Each
// transaction adds its own as one row, so a kill cannot part a record from its change.

// note adds a record to the transaction's row of the journal.
func (t *tx) note(record *entry.Record, fate entry.Fate) {
	if !t.db.journals || t.unchanged[record] {
		return
	}
	change := entry.Change{Record: *record, Fate: fate, At: t.began}
	if fate == entry.Departed {
		change.At = t.announcedAt(record.Path)
	}
	if !record.HasObject() {
		change.Key = entry.Key(t.db.naming.Spell(record.Path))
	}
	t.noted = change.Pack(t.noted)
}

// spareJournal is for a record that may differ from the former one in nothing but its stat.
func (t *tx) spareJournal(former, record *entry.Record) {
	if !t.db.journals || former == nil || former.IsGone() {
		return
	}
	pack := func(r entry.Record) []byte {
		r.Uploaded = time.Time{}
		if !r.HasObject() {
			r.Key = ""
		}
		return (&entry.Change{Record: r}).Pack(nil)
	}
	if bytes.Equal(pack(*former), pack(*record)) {
		if t.unchanged == nil {
			t.unchanged = map[*entry.Record]bool{}
		}
		t.unchanged[record] = true
	}
}

// noteDropped is for a record that is no more. Another may have its key by now.
func (t *tx) noteDropped(record *entry.Record) {
	if !t.db.journals || record == nil {
		return
	}
	dir, name := split(entry.Path(record.Key))
	_, passedOn := t.number("SELECT 1 FROM files WHERE key = ? UNION ALL SELECT 1 FROM files WHERE key IS NULL AND "+byPath,
		[]byte(record.Key), dir, name)
	if !passedOn {
		t.note(record, entry.Dropped)
	}
}

// recordForJournal is nil if there is no journal, or no such record.
func (t *tx) recordForJournal(path entry.Path) *entry.Record {
	if !t.db.journals {
		return nil
	}
	return t.record(path)
}

func (t *tx) record(path entry.Path) *entry.Record {
	dir, name := split(path)
	records := t.records("WHERE d.path = ? AND f.name = ?", dir, name)
	if len(records) == 0 {
		return nil
	}
	return &records[0]
}

func (t *tx) records(which string, args ...any) []entry.Record {
	return queryIn(t, scanRecord, selectRecords+which, args...)
}

func (t *tx) saveJournal() {
	if len(t.noted) > 0 {
		t.exec("INSERT INTO journal (added, changed, deleted, bytes, changes) VALUES (?, ?, ?, ?, ?)",
			t.activity.Added, t.activity.Changed, t.activity.Deleted, t.activity.Bytes, t.noted)
	}
}

// setJournaling turns the journal on or off. What has happened while it was off is not known, so the catalog starts anew.
func (t *tx) setJournaling(on bool) {
	if t.exec("UPDATE catalog SET journals = ?1, whole = NOT EXISTS (SELECT 1 FROM dirs) WHERE journals != ?1", on) > 0 {
		t.exec("DELETE FROM journal")
	}
	t.db.journals = on
}

// Catalog is how far the job's catalog has got.
type Catalog struct {
	// Position is where the catalog's writer has left off, in a form of its own.
	Position []byte
	// Whole says that the catalog and the journal together have all of the index.
	Whole bool
	// LastRow is the journal's, or zero if that is empty.
	LastRow int64
	// Cutoff is when the latest departures in it were known. The changes noticed by then belong with them.
	Cutoff time.Time
}

func (r *Reader) Catalog() (c Catalog, err error) {
	row := r.pool.QueryRowContext(background,
		"SELECT position, whole, (SELECT coalesce(max(id), 0) FROM journal), cutoff FROM catalog")
	err = row.Scan(&c.Position, &c.Whole, &c.LastRow, packedTime{&c.Cutoff})
	return c, r.describe(err)
}

// ReadJournal visits the rows through the given one, oldest first. Each is a run of packed changes.
func (r *Reader) ReadJournal(through int64, visit func(changes []byte) error) error {
	type row struct {
		id      int64
		changes []byte
	}
	scan := func(rows *sql.Rows) (one row, err error) {
		err = rows.Scan(&one.id, &one.changes)
		return one, err
	}
	for after := int64(0); ; {
		rows, err := collect(r, scan, "SELECT id, changes FROM journal WHERE id > ? AND id <= ? ORDER BY id LIMIT 32", after, through)
		if err != nil || len(rows) == 0 {
			return err
		}
		for _, one := range rows {
			if err := visit(one.changes); err != nil {
				return err
			}
			after = one.id
		}
	}
}

// Published takes the rows through the given one off the journal, and saves the writer's position and the time of its head.
func (db *DB) Published(through int64, position []byte, head time.Time) error {
	return db.write(func(t *tx) {
		t.noteMoment(head)
		t.exec("DELETE FROM journal WHERE id <= ?", through)
		t.exec("UPDATE catalog SET position = ?", position)
	})
}

// DistrustCatalog has the catalog written anew.
func (db *DB) DistrustCatalog() error {
	return db.write(func(t *tx) { t.exec("UPDATE catalog SET whole = 0") })
}

// JournalAll puts every record in the journal, for a writer that starts anew from that position.
func (db *DB) JournalAll(position []byte) error {
	err := db.Walk(entry.Root, func(listed []entry.Record) error {
		dir, name := split(listed[0].Path)
		lastDir, lastName := split(listed[len(listed)-1].Path)
		return db.write(func(t *tx) {
			// Read again, so that no commit comes between a record and its place in the journal.
			records := t.records("WHERE d.path BETWEEN ?1 AND ?3 AND (d.path, f.name) BETWEEN (?1, ?2) AND (?3, ?4) AND "+
				"f.name >= iif(d.path = ?1, ?2, x'') AND f.name <= iif(d.path = ?3, ?4, ?5)", dir, name, lastDir, lastName, afterAllNames)
			for i := range records {
				t.note(&records[i], records[i].Fate())
			}
		})
	})
	if err != nil {
		return err
	}
	return db.write(func(t *tx) { t.exec("UPDATE catalog SET whole = 1, position = ?", position) })
}
