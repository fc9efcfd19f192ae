package state

import (
	"time"

	"sync-agent/state/entry"
)

// An obstacle is a file, or a folder with all that is in it, whose name another path needs at the destination.

// rowsOf is the condition for the queue's rows of an obstacle.
func rowsOf(obstacle entry.Path) (condition string, args []any) {
	if obstacle.IsDir() {
		from, until := subtree(obstacle)
		return "dir >= ? AND dir < ?", []any{from, until}
	}
	dir, name := split(obstacle)
	return "dir = ? AND name = ?", []any{dir, name}
}

// AnyPathIn returns a path in or below dir that has a row or a record, or nil.
func (r *Reader) AnyPathIn(dir entry.Path) (*entry.Path, error) {
	from, until := subtree(dir)
	return first(r, scanPath, `SELECT CAST(dir || name AS BLOB) FROM queue WHERE dir >= ?1 AND dir < ?2 UNION ALL
		SELECT CAST(d.path || f.name AS BLOB) FROM dirs d JOIN files f ON f.dir = d.id WHERE d.path >= ?1 AND d.path < ?2
		LIMIT 1`, from, until)
}

// QueueObstacle makes a task due for each of the obstacle's rows, and for each of its records that is picked.
// Work that is under way cannot clear those tasks.
func (db *DB) QueueObstacle(obstacle entry.Path, picked func(*entry.Record) bool) error {
	rows, args := rowsOf(obstacle)
	// A row that an earlier run has left, or that this one is done with, is not one that its scan still counts on.
	const renew = "UPDATE queue SET change = ?, reason = iif(change <= ? OR due >= ?, max(reason, " + sqlMissing + "), reason), due = 0 WHERE "
	err := db.writeQueue(func(t *tx) {
		t.exec(renew+rows, append([]any{t.nextChange(), db.parkedAt, packTime(NextRun)}, args...)...)
	})
	if err != nil {
		return err
	}
	queue := func(records []entry.Record) error {
		var notices []Notice
		for i := range records {
			if picked(&records[i]) {
				notices = append(notices, Notice{Path: records[i].Path, Reason: Missing})
			}
		}
		return db.Enqueue(notices)
	}
	if obstacle.IsDir() {
		return db.Walk(obstacle, queue)
	}
	record, err := db.Lookup(obstacle)
	if record == nil {
		return err
	}
	return queue([]entry.Record{*record})
}

// Unfinished reports whether a task of the obstacle, other than the given path's, is due or under way.
// One that has not failed also counts if it comes due within the margin.
func (r *Reader) Unfinished(obstacle, except entry.Path, margin time.Duration) (bool, error) {
	rows, args := rowsOf(obstacle)
	dir, name := split(except)
	now := time.Now()
	return r.exists("SELECT 1 FROM queue WHERE "+rows+" AND NOT (dir = ? AND name = ?) AND due <= iif(cause IS NULL, ?, ?)",
		append(args, dir, name, packTime(now.Add(margin)), packTime(now))...)
}

// AnyUnrecordedIn reports whether an unrecorded object lies in or below the folder with that key.
func (db *DB) AnyUnrecordedIn(folder entry.Key) (bool, error) {
	if !db.HasUnrecorded() {
		return false, nil
	}
	from, until := subtree(entry.Path(db.Folding().Fold(folder)))
	return db.exists("SELECT 1 FROM unrecorded WHERE key >= ? AND key < ?", from, until)
}

// NoteUnrecorded adds an object that has been found since the last audit.
func (db *DB) NoteUnrecorded(object entry.Object) error {
	key := db.Folding().Fold(object.Key)
	return db.write(func(t *tx) {
		t.exec("INSERT OR IGNORE INTO unrecorded VALUES (?, ?, ?, ?)", []byte(key), object.Size, object.ETag, object.Modified.Unix())
		t.noteUnrecorded()
	})
}

// ForgetUnrecorded is for an object, or a folder with all that was in it, that the destination no longer has.
func (db *DB) ForgetUnrecorded(key entry.Key) error {
	if !db.HasUnrecorded() {
		return nil
	}
	folded := entry.Path(db.Folding().Fold(key))
	from, until := dirRange(folded, folded.IsDir())
	return db.write(func(t *tx) {
		t.exec("DELETE FROM unrecorded WHERE key >= ? AND key < ?", from, until)
		t.noteUnrecorded()
	})
}
