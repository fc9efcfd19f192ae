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
	// Unsettled is set while more paths are being found missing.
	Unsettled bool
}

func (r *Reader) Deletions(now time.Time) (d Deletions, err error) {
	err = r.pool.QueryRowContext(background, `SELECT files, confirmed,
		orphans - (SELECT count(*) FROM files WHERE gone <= job.confirmed AND name != x''),
		(SELECT coalesce(sum(files), 0) FROM deletions WHERE hour >= ?),
		EXISTS (SELECT 1 FROM queue WHERE reason = 1 AND due <= ? AND cause IS NULL)
		FROM job, counts`, hourOf(now)-24, packTime(now),
	).Scan(&d.Files, packedTime{&d.Confirmed}, &d.Waiting, &d.LastDay, &d.Unsettled)
	return d, r.describe(err)
}

// GoneBetween reports whether any object's path went missing after one moment and up to another.
func (r *Reader) GoneBetween(after, until time.Time) (bool, error) {
	found, err := r.number("SELECT EXISTS (SELECT 1 FROM files WHERE gone > ? AND gone <= ? AND etag IS NOT NULL)", packTime(after), packTime(until))
	return found == 1, err
}

// ConfirmDeletions lets all that are waiting go ahead, and returns their number.
func (db *DB) ConfirmDeletions(now time.Time) (count int64, err error) {
	err = db.write(func(t *tx) {
		count, _ = t.number("SELECT orphans FROM counts")
		t.exec("UPDATE job SET confirmed = ?", packTime(now))
		t.exec("DELETE FROM deletions") // they are answered for too
	})
	return count, err
}

// QueueRemovals queues the deletion of what went missing after one moment and up to another.
func (db *DB) QueueRemovals(after, until time.Time) (queued int64, err error) {
	for from := packTime(after); err == nil; {
		var last int64
		last, err = db.number("SELECT max(gone) FROM (SELECT gone FROM files WHERE gone > ? AND gone <= ? ORDER BY gone LIMIT ?)",
			from, packTime(until), page)
		if err != nil || last == 0 {
			break
		}
		err = db.write(func(t *tx) {
			// A path that is in the queue already may have come back; Remove looks before it acts.
			rows := t.exec(`INSERT INTO queue (id, dir, name, change, reason, size, since, due)
				SELECT ?1 + row_number() OVER (), d.path, f.name, ?1 + 1, 2, 0, ?2, 0
				FROM files f JOIN dirs d ON d.id = f.dir WHERE f.gone > ?3 AND f.gone <= ?4 AND f.etag IS NOT NULL
				ON CONFLICT (dir, name) DO UPDATE SET reason = 2, change = ?1 + 1, due = 0`, db.change, time.Now().UnixNano(), from, last)
			db.change += rows
			queued += rows
		})
		from = last
	}
	return queued, err
}

func (t *tx) countDeletions(files int, now time.Time) {
	t.exec("INSERT INTO deletions VALUES (?1, ?2) ON CONFLICT DO UPDATE SET files = files + ?2", hourOf(now), files)
	t.exec("DELETE FROM deletions WHERE hour < ?", hourOf(now)-24)
}

func hourOf(t time.Time) int64 { return t.Unix() / 3600 }
