package state

import (
	"math"
	"time"

	"sync-agent/state/entry"
)

// Reason is why a path was queued. The values are stored. Whatever the reason,
// the work begins with a fresh look at the source.
type Reason uint8

const (
	Changed Reason = iota
	// Missing paths were not found in the source.
	Missing
	// Remove is for a missing path whose object may now be deleted.
	Remove
)

// The reasons, for SQL.
const (
	sqlChanged = "0"
	sqlMissing = "1"
	sqlRemove  = "2"
)

// Due times that no clock reaches.
var (
	// Parked work waits for the end of a scan.
	Parked = time.Unix(0, math.MaxInt64)
	// NextRun is for what a one-off run could not finish.
	NextRun = time.Unix(0, math.MaxInt64-1)
)

// Notice says that a path needs a look.
type Notice struct {
	Path   entry.Path
	Reason Reason
	Size   int64
	Due    time.Time // zero for the backlog, which is served in order
	// Inode, if set, keeps the object of any former name of the file until this one is stored.
	Inode uint64
	// Suspect is set for an old file that may have got other bytes.
	Suspect bool
	// Linked is set for a file that has other names. The queue does not keep it.
	Linked bool
}

// QueueChanged is signalled whenever a row may have been added or come due earlier.
// It has one listener, the dispatcher.
func (db *DB) QueueChanged() <-chan struct{} { return db.queueChanged }

// writeQueue is write for a change that the dispatcher must hear of.
func (db *DB) writeQueue(change func(*tx)) error {
	defer db.tellOfQueue()
	return db.write(change)
}

func (db *DB) tellOfQueue() {
	select {
	case db.queueChanged <- struct{}{}:
	default:
	}
}

// Enqueue adds paths, or renews their rows so that work already under way cannot
// clear them. A due time that is still ahead is never put off here: else a busy
// file would never be looked at. Its worker decides how much longer it waits.
func (db *DB) Enqueue(notices []Notice) error {
	if len(notices) == 0 {
		return nil
	}
	now := any(time.Now().UnixNano())
	return db.writeQueue(func(t *tx) {
		const columns = 9
		args := make([]any, 0, columns*len(notices))
		for i := range notices {
			notice := &notices[i]
			dir, name := split(notice.Path)
			change := any(t.nextChange())
			args = append(args, change, dir, name, change, int64(notice.Reason), notice.Size, now, packTime(notice.Due), t.heldInode(notice))
		}
		t.execBulk("INSERT INTO queue (id, dir, name, change, reason, size, since, due, inode) VALUES ",
			"(?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0))", renewRow, args)
		t.markSuspects(notices)
	})
}

// A file that was ready to go stays Changed when it goes missing, to be counted as vanished.
// A notice shows that a file could be looked at, but not that a folder can be listed.
const renewRow = ` ON CONFLICT (dir, name) DO UPDATE SET
	change = excluded.change,
	size = excluded.size,
	inode = excluded.inode,
	due = iif(due <= excluded.since AND excluded.due > due, excluded.due, min(due, excluded.due)),
	reason = iif(excluded.reason = ` + sqlMissing + ` AND reason = ` + sqlChanged + ` AND due <= excluded.since, reason, excluded.reason),
	unlisted = iif(name = x'', unlisted, NULL)`

// heldInode is zero for a file that is stored under this name already.
func (t *tx) heldInode(notice *Notice) int64 {
	if notice.Inode == 0 {
		return 0
	}
	dir, name := split(notice.Path)
	_, holdsNothing := t.number("SELECT 1 FROM files WHERE "+byPath+" AND inode = ?", dir, name, int64(notice.Inode))
	if holdsNothing {
		return 0
	}
	return int64(notice.Inode)
}

// Intend notes, before a write, which key a task is about to write. If the write
// lands and is never recorded, the task's next worker knows to look there.
func (db *DB) Intend(taskID int64, intent entry.Intent) error {
	return db.write(func(t *tx) { t.exec("UPDATE queue SET intent = ? WHERE id = ?", packIntent(intent), taskID) })
}

// ScanFailure is a path that a scan could not read.
type ScanFailure struct {
	Path  entry.Path
	Cause error
	Due   time.Time // of the next try
	// Unlisted says that files may be there which the scan has not seen.
	Unlisted bool
}

func (db *DB) Fail(failure ScanFailure) error {
	dir, name := split(failure.Path)
	return db.writeQueue(func(t *tx) {
		t.exec("INSERT OR IGNORE INTO queue (id, dir, name, change, reason, size, since, due) VALUES (?1, ?2, ?3, ?1, 0, 0, ?4, 0)",
			t.nextChange(), dir, name, time.Now().UnixNano())
		t.exec(`UPDATE queue SET change = ?, due = ?, attempts = attempts + 1, cause = ?, cure = ?, unlisted = nullif(?, 0)
			WHERE dir = ? AND name = ?`,
			t.nextChange(), packTime(failure.Due), failure.Cause.Error(), entry.CureOf(failure.Cause), failure.Unlisted, dir, name)
	})
}

// Withdraw tells the rows of paths that were not found, and of all below them, to look again now.
func (db *DB) Withdraw(paths []entry.Path) error {
	// Most have no rows, and a read does not wait for the writer.
	queued, err := db.withRows(paths)
	if err != nil || len(queued) == 0 {
		return err
	}
	now := time.Now().UnixNano()
	const renew = "UPDATE queue SET change = ?1, due = min(due, ?2), " +
		"reason = iif(due > ?2 AND reason = " + sqlChanged + " AND cause IS NULL, " + sqlMissing + ", reason) WHERE "
	return db.writeQueue(func(t *tx) {
		for _, path := range queued {
			if path.IsDir() {
				from, until := subtree(path)
				t.exec(renew+"dir >= ?3 AND dir < ?4", t.nextChange(), now, from, until)
			} else {
				dir, name := split(path)
				t.exec(renew+"dir = ?3 AND name = ?4", t.nextChange(), now, dir, name)
			}
		}
	})
}

// withRows keeps the paths that have a row, or a row below them.
func (r *Reader) withRows(paths []entry.Path) (kept []entry.Path, err error) {
	for _, path := range paths {
		var queued bool
		if path.IsDir() {
			queued, err = r.AnyQueued(path, true)
		} else {
			queued, err = r.Queued(path)
		}
		if err != nil {
			return nil, err
		}
		if queued {
			kept = append(kept, path)
		}
	}
	return kept, nil
}

// Park puts off what earlier runs left, so that each path is handled once: when
// the scan notices it, or after the scan. It also takes back any leave to
// delete or overwrite that no user gave.
func (db *DB) Park() error {
	return db.write(func(t *tx) {
		db.parkedAt = db.change
		t.exec("UPDATE queue SET due = ?, reason = min(reason, "+sqlMissing+")", packTime(Parked))
		t.exec("UPDATE queue SET overwrite = " + sqlSuspected + " WHERE overwrite IN (" + sqlWaiting + ", " + sqlReleased + ")")
	})
}

// Unpark makes all parked rows due.
func (db *DB) Unpark() error {
	return db.writeQueue(func(t *tx) { t.exec("UPDATE queue SET due = 0 WHERE due = ?", packTime(Parked)) })
}

// RetryFailed makes every failed path due, and returns their number.
func (db *DB) RetryFailed() (count int64, err error) {
	err = db.writeQueue(func(t *tx) {
		count = t.exec("UPDATE queue SET due = 0, attempts = 0, change = ? WHERE cause IS NOT NULL", t.nextChange())
	})
	return count, err
}
