package state

import (
	"time"
)

// Deletions is what the guard against mass deletion weighs.
type Deletions struct {
	Files     int64 // at the destination
	Waiting   int64 // gone from the source, and not confirmed
	LastDay   int64 // deleted in the last 24 hours without confirmation
	Confirmed time.Time
	// Unsettled is set while more paths are being found missing, or deleted.
	Unsettled bool
}

func (r *Reader) Deletions(now time.Time) (d Deletions, err error) {
	err = r.pool.QueryRowContext(background, `SELECT files, confirmed,
		orphans - (SELECT count(*) FROM files WHERE gone <= job.confirmed AND name != x''),
		(SELECT coalesce(sum(files), 0) FROM deletions WHERE hour >= ?),
		EXISTS (SELECT 1 FROM queue WHERE reason > `+sqlChanged+` AND due <= ? AND cause IS NULL)
		FROM job, counts`, hourOf(now)-24, packTime(now),
	).Scan(&d.Files, packedTime{&d.Confirmed}, &d.Waiting, &d.LastDay, &d.Unsettled)
	return d, r.describe(err)
}

// DeletionsWaiting reports whether a path that went missing by then still has its
// object, leaving aside those whose deletion has failed.
func (r *Reader) DeletionsWaiting(until time.Time) (bool, error) {
	found, err := r.number("SELECT EXISTS (SELECT 1 "+orphansUntil+" AND q.cause IS NOT NULL))", 0, packTime(until))
	return found == 1, err
}

// orphansUntil selects by a range of times, and ends inside a test for a row in the queue.
const orphansUntil = `FROM files f JOIN dirs d ON d.id = f.dir WHERE f.gone > ?1 AND f.gone <= ?2 AND f.etag IS NOT NULL
	AND NOT EXISTS (SELECT 1 FROM queue renamed WHERE renamed.inode = f.inode)
	AND NOT EXISTS (SELECT 1 FROM queue q WHERE q.dir = d.path AND q.name = f.name`

// ConfirmDeletions lets all that are waiting go ahead, and returns their number.
func (db *DB) ConfirmDeletions(now time.Time) (count int64, err error) {
	err = db.write(func(t *tx) {
		count, _ = t.number("SELECT orphans FROM counts")
		t.exec("UPDATE job SET confirmed = ?", packTime(now))
		t.exec("DELETE FROM deletions") // they are answered for too
	})
	return count, err
}

// QueueRemovals queues the deletion of what went missing by then. A path that is in
// the queue already has its turn in a later call.
func (db *DB) QueueRemovals(until time.Time) (queued int, err error) {
	for after := int64(0); ; {
		// All paths of one commit have one time, so a page ends with all that have its last.
		last, err := db.number("SELECT max(gone) FROM (SELECT f.gone "+orphansUntil+") ORDER BY f.gone LIMIT ?3 + 0)", after, packTime(until), page)
		if err != nil || last == 0 {
			return queued, err
		}
		var rows int64
		err = db.write(func(t *tx) {
			rows = t.exec(`INSERT INTO queue (id, dir, name, change, reason, size, since, due)
				SELECT ?3 + row_number() OVER (), d.path, f.name, ?3 + 1, `+sqlRemove+`, 0, ?4, 0 `+orphansUntil+")",
				after, last, db.change, time.Now().UnixNano())
			db.change += rows
		})
		if queued, after = queued+int(rows), last; err != nil {
			return queued, err
		}
	}
}

func (t *tx) countDeletions(files int, now time.Time) {
	t.exec("INSERT INTO deletions VALUES (?1, ?2) ON CONFLICT DO UPDATE SET files = files + ?2", hourOf(now), files)
	t.exec("DELETE FROM deletions WHERE hour < ?", hourOf(now)-24)
}

func hourOf(t time.Time) int64 { return t.Unix() / 3600 }
