package state

import (
	"strings"
	"time"

	"sync-agent/state/entry"
)

// Unrecorded objects are those that the last audit listed and that have no record.

// FinishAudit keeps what is left of a listing, once the records' own objects have
// been taken out of it, as the unrecorded objects.
func (db *DB) FinishAudit(rest *Inventory, now time.Time) error {
	// Until the table is whole again, a crash must lead to another audit.
	err := db.write(func(t *tx) {
		t.exec("UPDATE job SET audited = 0")
		t.exec("DELETE FROM unrecorded")
	})
	if err != nil {
		return err
	}
	if err := rest.Each(db.addUnrecorded); err != nil {
		return err
	}
	return db.write(func(t *tx) {
		t.exec("UPDATE job SET audited = ?", packTime(now))
		t.noteUnrecorded()
	})
}

func (db *DB) addUnrecorded(objects []entry.Object) error {
	db.anyUnrecorded.Store(true)
	var args []any
	for _, object := range objects {
		if !object.Key.Reserved() {
			args = append(args, []byte(object.Key), object.Size, object.ETag, object.Modified.Unix())
		}
	}
	return db.write(func(t *tx) { t.execBulk("INSERT OR REPLACE INTO unrecorded VALUES ", "(?, ?, ?, ?)", "", args) })
}

func (t *tx) noteUnrecorded() {
	_, found := t.number("SELECT 1 FROM unrecorded LIMIT 1")
	t.db.anyUnrecorded.Store(found)
}

func (db *DB) HasUnrecorded() bool { return db.anyUnrecorded.Load() }

// Unrecorded returns what the last audit listed under a key that has no record, or nil.
func (db *DB) Unrecorded(key entry.Key) (*entry.Object, error) {
	if !db.HasUnrecorded() {
		return nil, nil
	}
	return first(db.Reader, scanObject, selectUnrecorded+"WHERE key = ?", []byte(db.Folding().Fold(key)))
}

const selectUnrecorded = "SELECT key, size, etag, modified, 0 FROM unrecorded "

// UnrecordedIn returns, in key order, up to limit of the unrecorded objects that lie
// directly in dir, from the given key on. All that lie in a directory below it count
// as one, which has only that directory's Key.
func (r *Reader) UnrecordedIn(dir, from entry.Path, limit int) ([]entry.Object, error) {
	_, until := subtree(dir)
	var found []entry.Object
	// Rows are taken in growing steps, since a directory makes the rest of a step useless.
	step := 1
	for len(found) < limit {
		objects, err := collect(r, scanObject, selectUnrecorded+"WHERE key >= ? AND key > ? AND key < ? ORDER BY key LIMIT ? + 0",
			[]byte(max(from, dir)), []byte(dir), until, min(step, limit-len(found)))
		if err != nil || len(objects) == 0 {
			return found, err
		}
		step *= 8
		for _, object := range objects {
			name, _, deeper := strings.Cut(string(object.Key[len(dir):]), "/")
			if !deeper {
				found = append(found, object)
				from = entry.Path(object.Key) + "\x00"
				continue
			}
			// A listing that starts inside a directory has been told of it.
			if folder := dir + entry.Path(name) + "/"; folder >= from {
				found = append(found, entry.Object{Key: entry.Key(folder)})
			}
			from = dir + entry.Path(name) + "0" // the first path after that directory's
			step = 1
			break
		}
	}
	return found, nil
}
