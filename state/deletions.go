package state

import (
	"cmp"
	"time"

	"sync-agent/state/entry"
)

// Deletions is what the guard against mass deletion weighs.
type Deletions struct {
	Files     int64 // at the destination
	Waiting   int64 // gone from the source, and not confirmed
	Confirmed int64 // gone from the source, and confirmed
	Inherited int64 // of Waiting: never seen in this source
	LastDay   int64 // deleted in the last 24 hours without confirmation
	// Unsettled is set while more paths are being found missing, or deleted.
	Unsettled bool
}

func (r *Reader) Deletions(now time.Time) (d Deletions, err error) {
	var orphans int64
	row := r.pool.QueryRowContext(background, `SELECT files, orphans,
		(SELECT count(*) FROM files INDEXED BY files_confirmed WHERE confirmed IS NOT NULL AND name != x''),
		(SELECT coalesce(sum(files), 0) FROM deletions WHERE hour >= ?),
		EXISTS (SELECT 1 FROM queue WHERE reason > `+sqlChanged+` AND due <= ? AND cause IS NULL)
		FROM counts`, hourOf(now)-24, packTime(now))
	err = row.Scan(&d.Files, &orphans, &d.Confirmed, &d.LastDay, &d.Unsettled)
	if err != nil {
		return d, r.describe(err)
	}
	d.Waiting = orphans - d.Confirmed
	d.Inherited, err = r.AbsentAndInherited()
	return d, err
}

// Unlisted returns a path that a scan could not see into, or nil if there is none.
func (r *Reader) Unlisted() (*entry.Path, error) {
	return first(r, scanSplitPath, "SELECT dir, name FROM queue WHERE unlisted IS NOT NULL ORDER BY id LIMIT 1")
}

// orphans selects the records that went missing in a range of times and still have
// objects. It leaves out the old name of a file whose new name is still in the queue.
const orphans = `FROM files f JOIN dirs d ON d.id = f.dir
	WHERE f.gone > ?1 AND f.gone <= ?2 AND f.etag IS NOT NULL AND f.inherited IS NULL
	AND NOT EXISTS (SELECT 1 FROM queue renamed WHERE renamed.inode = f.inode) `

const ownRow = "SELECT 1 FROM queue q WHERE q.dir = d.path AND q.name = f.name"

// DeletionsWaiting reports whether a path that went missing by then still has its
// object, leaving aside those whose deletion has failed.
func (r *Reader) DeletionsWaiting(until time.Time) (bool, error) {
	return r.exists("SELECT 1 "+orphans+"AND NOT EXISTS ("+ownRow+" AND q.cause IS NOT NULL)", 0, packTime(until))
}

// ConfirmDeletions says that just the paths which are gone now were meant to go, and returns how many were
// in question. It allows their deletion only if the job's last run was a mirror.
func (db *DB) ConfirmDeletions() (count int64, err error) {
	err = db.write(func(t *tx) {
		count = t.acceptDepartures()
		if orphans, mirror := t.number("SELECT orphans FROM counts, job WHERE mirror"); mirror {
			count = cmp.Or(orphans, count)
			t.exec("UPDATE files SET confirmed = 1 WHERE gone IS NOT NULL")
			t.exec("DELETE FROM deletions") // the day's count starts anew
		}
	})
	return count, err
}

// QueueRemovals queues the deletion of what went missing by then.
func (db *DB) QueueRemovals(until time.Time) error { return db.queueRemovals("", packTime(until)) }

// QueueConfirmedRemovals is QueueRemovals for only those that a user has allowed.
func (db *DB) QueueConfirmedRemovals(until time.Time) error {
	return db.queueRemovals("AND f.confirmed IS NOT NULL ", packTime(until))
}

// removalsPage is long, since only the paths of one page are sorted.
const removalsPage = 16 * page

// queueRemovals leaves a path that is in the queue already for a later call. Neighbours in a bucket
// are deleted together, so it sorts the rows by path, and tells of them when all are there.
func (db *DB) queueRemovals(only string, until int64) error {
	removable := orphans + only + "AND NOT EXISTS (" + ownRow + ")"
	var after int64
	defer func() {
		if after > 0 {
			db.tellOfQueue()
		}
	}()
	for {
		// All paths of one commit have one time, so a page ends with all that have its last.
		last, err := db.number("SELECT max(gone) FROM (SELECT f.gone "+removable+" ORDER BY f.gone LIMIT ?3 + 0)", after, until, removalsPage)
		if err != nil || last == 0 {
			return err
		}
		err = db.write(func(t *tx) {
			db.change += t.exec(`INSERT INTO queue (id, dir, name, change, reason, size, since, due)
				SELECT ?3 + row_number() OVER (ORDER BY d.path || f.name), d.path, f.name, ?3 + 1, `+sqlRemove+`, 0, ?4, 0 `+removable,
				after, last, db.change, time.Now().UnixNano())
		})
		if err != nil {
			return err
		}
		after = last
	}
}

func (t *tx) countDeletions(files int, now time.Time) {
	t.exec("INSERT INTO deletions VALUES (?1, ?2) ON CONFLICT DO UPDATE SET files = files + ?2", hourOf(now), files)
	t.exec("DELETE FROM deletions WHERE hour < ?", hourOf(now)-24)
}

func hourOf(t time.Time) int64 { return t.Unix() / 3600 }
