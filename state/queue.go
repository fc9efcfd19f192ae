package state

import (
	"database/sql"
	"encoding/json"
	"math"
	"slices"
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
const sqlChanged, sqlMissing, sqlRemove = "0", "1", "2"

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
}

// Task is a path's row in the queue.
type Task struct {
	Notice
	ID          int64
	Change      int64
	Since       time.Time
	Attempts    int
	Cause, Cure string        // of the last failure
	Tried       *entry.Intent // see Intend
	Prior       *entry.Record // nil if the path has none
}

// Enqueue adds paths, or renews their rows so that work already under way cannot
// clear them. A due time that is still ahead is never put off here: else a busy
// file would never be looked at. Its worker decides how much longer it waits.
func (db *DB) Enqueue(notices []Notice) error {
	if len(notices) == 0 {
		return nil
	}
	now := any(time.Now().UnixNano())
	return db.write(func(t *tx) {
		const columns = 9
		args := make([]any, 0, columns*len(notices))
		for i := range notices {
			notice := &notices[i]
			dir, name := split(notice.Path)
			change := any(t.nextChange())
			args = append(args, change, dir, name, change, int64(notice.Reason), notice.Size, now, packTime(notice.Due), t.heldInode(notice))
		}
		// A file that was ready to go stays Changed when it goes missing, to be counted as vanished.
		t.execBulk("INSERT INTO queue (id, dir, name, change, reason, size, since, due, inode) VALUES ", "(?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0))", `
			ON CONFLICT (dir, name) DO UPDATE SET change = excluded.change, size = excluded.size, inode = excluded.inode,
				due = iif(due <= excluded.since AND excluded.due > due, excluded.due, min(due, excluded.due)),
				reason = iif(excluded.reason = `+sqlMissing+` AND reason = `+sqlChanged+` AND due <= excluded.since, reason, excluded.reason)`, args)
	})
}

// heldInode is zero for a file that is stored under this name already, and for one
// that must itself wait for the deletion of a directory whose name it has taken.
func (t *tx) heldInode(notice *Notice) int64 {
	if notice.Inode == 0 {
		return 0
	}
	dir, name := split(notice.Path)
	if _, free := t.number("SELECT 1 FROM files WHERE "+byPath+" AND inode = ? UNION ALL SELECT 1 FROM dirs WHERE path = ?",
		dir, name, int64(notice.Inode), []byte(notice.Path+"/")); free {
		return 0
	}
	return int64(notice.Inode)
}

// Intend notes, before a write, which key a task is about to write. If the write
// lands and is never recorded, the task's next worker knows to look there.
func (db *DB) Intend(task *Task, intent entry.Intent) error {
	return db.write(func(t *tx) { t.exec("UPDATE queue SET tried = ? WHERE id = ?", packIntent(intent), task.ID) })
}

// Fail notes a failure that a scan met, to be tried again when due.
func (db *DB) Fail(path entry.Path, failure error, due time.Time) error {
	dir, name := split(path)
	return db.write(func(t *tx) {
		t.exec("INSERT OR IGNORE INTO queue (id, dir, name, change, reason, size, since, due) VALUES (?1, ?2, ?3, ?1, 0, 0, ?4, 0)",
			t.nextChange(), dir, name, time.Now().UnixNano())
		t.exec("UPDATE queue SET change = ?, due = ?, attempts = attempts + 1, cause = ?, cure = ? WHERE dir = ? AND name = ?",
			t.nextChange(), packTime(due), failure.Error(), entry.CureOf(failure), dir, name)
	})
}

// Withdraw tells the rows of paths that were not found, and of all below them, to look again now.
func (db *DB) Withdraw(paths []entry.Path) error {
	// Most have no rows, and a read does not wait for the writer.
	var err error
	paths = slices.DeleteFunc(slices.Clone(paths), func(path entry.Path) bool {
		var queued bool
		if path.IsDir() && err == nil {
			queued, err = db.AnyQueued(path, true)
		} else if err == nil {
			queued, err = db.Queued(path)
		}
		return !queued
	})
	if len(paths) == 0 || err != nil {
		return err
	}
	now := time.Now().UnixNano()
	const renew = "UPDATE queue SET change = ?1, due = min(due, ?2), " +
		"reason = iif(due > ?2 AND reason = " + sqlChanged + " AND cause IS NULL, " + sqlMissing + ", reason) WHERE "
	return db.write(func(t *tx) {
		for _, path := range paths {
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

// Park sets aside what earlier runs left, so that each path is handled once: when
// the scan notices it, or after the scan. It also takes back any leave to delete.
func (db *DB) Park() error {
	return db.write(func(t *tx) {
		t.exec("UPDATE queue SET due = ?, reason = min(reason, "+sqlMissing+")", packTime(Parked))
	})
}

func (db *DB) Unpark() error {
	return db.write(func(t *tx) { t.exec("UPDATE queue SET due = 0 WHERE due = ?", packTime(Parked)) })
}

// RetryFailed makes every failed path due, and returns their number.
func (db *DB) RetryFailed() (count int64, err error) {
	err = db.write(func(t *tx) {
		count = t.exec("UPDATE queue SET due = 0, attempts = 0, change = ? WHERE cause IS NOT NULL", t.nextChange())
	})
	return count, err
}

const (
	selectTasks = `SELECT q.id, q.dir, q.name, q.change, q.reason, q.size, q.since, q.due, q.attempts, q.cause, q.cure, q.tried, ` + recordColumns + `
		FROM queue q LEFT JOIN dirs d ON d.path = q.dir LEFT JOIN files f ON f.dir = d.id AND f.name = q.name `
	notBusy = " AND q.id NOT IN (SELECT value FROM json_each(?)) "
)

func scanTask(rows *sql.Rows) (task Task, err error) {
	var dir, name string
	var cause, cure sql.NullString
	var reason, attempts int64
	var tried []byte
	var row recordRow
	err = rows.Scan(append([]any{
		&task.ID, &dir, &name, &task.Change, &reason, &task.Size, packedTime{&task.Since}, packedTime{&task.Due}, &attempts, &cause, &cure, &tried,
	}, row.fields()...)...)
	task.Path, task.Reason, task.Attempts, task.Cause, task.Cure = entry.Path(dir+name), Reason(reason), int(attempts), cause.String, cure.String
	if tried != nil {
		task.Tried = unpackIntent(tried)
	}
	if err == nil && row.version != nil {
		task.Prior = new(entry.Record)
		*task.Prior, err = row.record(task.Path)
	}
	return task, err
}

// Oldest returns the tasks that are due, longest due first, but for the busy IDs.
func (r *Reader) Oldest(now time.Time, busy []int64, limit int) ([]Task, error) {
	return collect(r, scanTask, selectTasks+"WHERE q.due <= ?"+notBusy+"ORDER BY q.due, q.id LIMIT ? + 0", packTime(now), jsonList(busy), limit)
}

// Newest returns the tasks that came due after since, latest first, but for the busy IDs.
func (r *Reader) Newest(since, now time.Time, busy []int64, limit int) ([]Task, error) {
	return collect(r, scanTask, selectTasks+"WHERE q.due > ? AND q.due <= ?"+notBusy+"ORDER BY q.due DESC LIMIT ? + 0",
		packTime(since), packTime(now), jsonList(busy), limit)
}

func jsonList(ids []int64) string {
	text, _ := json.Marshal(append([]int64{0}, ids...)) // numbers always marshal; 0 keeps it from being null
	return string(text)
}

// NextDue is the first due time after now, or zero.
func (r *Reader) NextDue(now time.Time) (next time.Time, err error) {
	due, err := r.number("SELECT min(due) FROM queue WHERE due > ? AND due < ?", packTime(now), packTime(NextRun))
	_ = packedTime{&next}.Scan(due)
	return next, err
}

// Task returns the path's row, or nil.
func (r *Reader) Task(path entry.Path) (*Task, error) {
	dir, name := split(path)
	return first(r, scanTask, selectTasks+"WHERE q.dir = ? AND q.name = ?", dir, name)
}

// Queued reports whether the path has a row.
func (r *Reader) Queued(path entry.Path) (bool, error) {
	dir, name := split(path)
	found, err := r.number("SELECT EXISTS (SELECT 1 FROM queue WHERE dir = ? AND name = ?)", dir, name)
	return found == 1, err
}

// AnyQueued reports whether a path in dir has a row, or with deep, a path below it.
func (r *Reader) AnyQueued(dir entry.Path, deep bool) (bool, error) {
	from, until := dirRange(dir, deep)
	found, err := r.number("SELECT EXISTS (SELECT 1 FROM queue WHERE dir >= ? AND dir < ?)", from, until)
	return found == 1, err
}

// Failures returns up to limit failed tasks with IDs above after, oldest first.
func (r *Reader) Failures(after int64, limit int) ([]Task, error) {
	return collect(r, scanTask, selectTasks+"WHERE q.cause IS NOT NULL AND q.id > ? ORDER BY q.id LIMIT ? + 0", after, limit)
}

// Behind reports whether any change from before the moment has been neither
// delivered nor tried and failed since.
func (r *Reader) Behind(moment time.Time) (bool, error) {
	found, err := r.number("SELECT EXISTS (SELECT 1 FROM queue WHERE since <= ?1 AND (cause IS NULL OR due <= ?1))", packTime(moment))
	return found == 1, err
}
