package state

import (
	"time"

	"sync-agent/state/entry"
)

// Orphans identifies the set of records whose paths have left: it changes whenever one joins or leaves them.
type Orphans struct {
	Count  int64 // folders included
	Latest int64 // when the last went, in Unix nanoseconds
}

func (r *Reader) Orphans() (o Orphans, err error) {
	row := r.pool.QueryRowContext(background, "SELECT count(*), coalesce(max(gone), 0) FROM files INDEXED BY files_by_gone WHERE gone IS NOT NULL")
	err = row.Scan(&o.Count, &o.Latest)
	return o, r.describe(err)
}

// SampleDeparted returns up to limit of the files that have left, and that are yet to be announced or deleted.
func (r *Reader) SampleDeparted(limit int) ([]entry.Record, error) {
	return collect(r, scanRecord, selectRecords+`WHERE (f.dir, f.name) IN (SELECT dir, name FROM files INDEXED BY files_by_gone
		WHERE gone IS NOT NULL AND name != x'' AND inherited IS NULL AND (`+unannounced+` OR (SELECT mirror FROM job))
		ORDER BY random() LIMIT ? + 0)`, limit)
}

// UnannouncedFiles is the number of departures that the catalog lacks, and that nobody has confirmed.
func (r *Reader) UnannouncedFiles() (int64, error) {
	return r.number("SELECT count(*) FROM files INDEXED BY files_unannounced WHERE " + announceable + " AND departure IS NULL AND name != x''")
}

// NameUnstored has the catalog name the changes that are not stored, as it does after a departure. It is for
// a shard, whose changes may have come with another shard's departures.
func (db *DB) NameUnstored(now time.Time) error {
	return db.write(func(t *tx) { t.exec("UPDATE catalog SET cutoff = ?", packTime(now)) })
}

// WalkUnrecorded visits the unrecorded objects, a page at a time.
func (r *Reader) WalkUnrecorded(visit func([]entry.Object) error) error {
	var after entry.Key
	for {
		objects, err := collect(r, scanObject, selectUnrecorded+"WHERE key > CAST(? AS BLOB) ORDER BY key LIMIT ? + 0", string(after), page)
		if err != nil || len(objects) == 0 {
			return err
		}
		after = objects[len(objects)-1].Key
		if err := visit(objects); err != nil {
			return err
		}
	}
}
