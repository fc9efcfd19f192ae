package state

import "sync-agent/state/entry"

// An inherited record was not made from this source. That its path is absent proves
// nothing until a user confirms it: the source may be a partial restore.
const inheritedAndGone = "inherited IS NOT NULL AND gone IS NOT NULL"

const countInherited = "SELECT coalesce(nullif(sum(name != x''), 0), count(*)) FROM files INDEXED BY files_inherited WHERE " + inheritedAndGone

// Inherit takes records from a catalog, where the index has nothing as new.
func (db *DB) Inherit(changes []entry.Change) error {
	return db.write(func(t *tx) {
		var taken []*entry.Change
		var records []*entry.Record
		for i := range changes {
			change := &changes[i]
			own := t.record(change.Path)
			if own == nil || own.DestETag != change.DestETag && change.Uploaded.After(own.Uploaded) {
				taken = append(taken, change)
				records = append(records, &change.Record)
			}
		}
		t.putRecords(records)
		for _, change := range taken {
			if change.Inherited {
				t.changeRecord(change.Path, "UPDATE files SET inherited = 1")
			}
			if change.IsGone() {
				t.changeRecord(change.Path, "UPDATE files SET gone = ?, announced = ?, departure = "+sqlAnnounced,
					packTime(change.Gone), packTime(change.At))
				t.note(&change.Record, entry.Departed)
			}
		}
	})
}

// AbsentAndInherited is the number of files that wait for a confirmation before they count as having left.
// If only folders do, it is their number.
func (r *Reader) AbsentAndInherited() (int64, error) {
	return r.number(countInherited)
}

// MetCatalog reports whether the job's source has had a catalog before.
func (r *Reader) MetCatalog() (bool, error) { return r.exists("SELECT 1 FROM catalog WHERE met") }

func (db *DB) SaveMetCatalog() error {
	return db.write(func(t *tx) { t.exec("UPDATE catalog SET met = 1") })
}

// HoldDeparturesOf is for the paths that a source's first catalog calls deleted.
func (db *DB) HoldDeparturesOf(paths []entry.Path) error {
	return db.write(func(t *tx) {
		for _, path := range paths {
			t.changeRecord(path, "UPDATE files SET inherited = 1")
		}
	})
}
