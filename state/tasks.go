package state

import (
	"database/sql"
	"encoding/json"
	"time"

	"sync-agent/state/entry"
)

// Task is a path's row in the queue.
type Task struct {
	Notice
	ID          int64
	Change      int64 // renewed by every notice
	Since       time.Time
	Attempts    int
	Cause, Cure string        // of the last failure
	Intent      *entry.Intent // see Intend
	Delay       entry.Delay
	Urgency     entry.Urgency
	Record      *entry.Record // nil if the path has none
	Overwrite   entry.Overwrite
}

// Failed reports whether there is a task and its last try failed.
func (t *Task) Failed() bool { return t != nil && t.Cause != "" }

const (
	selectTasks = `SELECT q.id, q.dir, q.name, q.change, q.reason, q.size, q.since, q.due, q.attempts, q.cause, q.cure, q.intent,
		coalesce(q.overwrite, 0), q.overwrite_of,
		coalesce(q.delay, ''), coalesce(q.backoff, 0), q.overdue, q.urgency, ` +
		recordColumns + ` FROM queue q LEFT JOIN dirs d ON d.path = q.dir LEFT JOIN files f ON f.dir = d.id AND f.name = q.name `
	notBusy = " AND q.id NOT IN (SELECT value FROM json_each(?)) "
)

func scanTask(rows *sql.Rows) (task Task, err error) {
	var (
		dir, name        string
		cause, cure      sql.NullString
		reason, attempts int64
		intent, version  []byte
		row              recordRow
	)
	ownFields := []any{
		&task.ID, &dir, &name, &task.Change, &reason, &task.Size,
		packedTime{&task.Since}, packedTime{&task.Due}, &attempts, &cause, &cure, &intent,
		&task.Overwrite.Stage, &version,
		&task.Delay.Reason, &task.Delay.Backoff, packedTime{&task.Delay.Overdue}, &task.Urgency,
	}
	if err := rows.Scan(append(ownFields, row.fields()...)...); err != nil {
		return task, err
	}
	task.Path = entry.Path(dir + name)
	task.Reason = Reason(reason)
	task.Attempts = int(attempts)
	task.Cause = cause.String
	task.Cure = cure.String
	if intent != nil {
		task.Intent = unpackIntent(intent)
	}
	if version != nil {
		task.Overwrite.Version = new(entry.Entry)
		if *task.Overwrite.Version, err = unpackVersion(task.Path, version); err != nil {
			return task, err
		}
	}
	if row.version != nil {
		task.Record = new(entry.Record)
		*task.Record, err = row.record(task.Path)
	}
	return task, err
}

// Oldest returns the tasks that are due, longest due first, but for the busy IDs.
func (r *Reader) Oldest(now time.Time, busy []int64, limit int) ([]Task, error) {
	return collect(r, scanTask, selectTasks+"WHERE q.due <= ?"+notBusy+"ORDER BY q.due, q.id LIMIT ? + 0",
		packTime(now), jsonList(busy), limit)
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
func (r *Reader) NextDue(now time.Time) (time.Time, error) {
	due, err := r.number("SELECT min(due) FROM queue WHERE due > ? AND due < ?", packTime(now), packTime(NextRun))
	return unpackTime(due), err
}

// Task returns the path's row, or nil.
func (r *Reader) Task(path entry.Path) (*Task, error) {
	dir, name := split(path)
	return first(r, scanTask, selectTasks+"WHERE q.dir = ? AND q.name = ?", dir, name)
}

// Evidence returns what is known of the path's objects. Either result may be nil.
func (r *Reader) Evidence(path entry.Path) (*entry.Record, *entry.Intent, error) {
	// The queue comes first, since a commit turns an intent into a record.
	task, err := r.Task(path)
	if err != nil {
		return nil, nil, err
	}
	if task != nil {
		return task.Record, task.Intent, nil
	}
	record, err := r.Lookup(path)
	return record, nil, err
}

// Queued reports whether the path has a row.
func (r *Reader) Queued(path entry.Path) (bool, error) {
	dir, name := split(path)
	return r.exists("SELECT 1 FROM queue WHERE dir = ? AND name = ?", dir, name)
}

// AnyQueued reports whether a path in dir has a row, or with deep, a path below it.
func (r *Reader) AnyQueued(dir entry.Path, deep bool) (bool, error) {
	from, until := dirRange(dir, deep)
	return r.exists("SELECT 1 FROM queue WHERE dir >= ? AND dir < ?", from, until)
}

// Failures returns up to limit failed tasks with IDs above after, oldest first.
func (r *Reader) Failures(after int64, limit int) ([]Task, error) {
	return collect(r, scanTask, selectTasks+"WHERE q.cause IS NOT NULL AND q.id > ? ORDER BY q.id LIMIT ? + 0", after, limit)
}

// Behind reports whether any change from before the moment has been neither
// delivered nor tried and failed. A failed one counts if its next try is due by retriesUntil.
func (r *Reader) Behind(moment, retriesUntil time.Time) (bool, error) {
	return r.exists("SELECT 1 FROM queue WHERE since <= ?1 AND (cause IS NULL OR due <= ?2)", packTime(moment), packTime(retriesUntil))
}

// AnyUntriedOutside reports whether a path that lies in no folder of that name has a row that is due and has not failed.
func (r *Reader) AnyUntriedOutside(folder entry.Key) (bool, error) {
	return r.exists("SELECT 1 FROM queue WHERE due <= ? AND cause IS NULL AND instr(dir, ?) = 0", time.Now().UnixNano(), []byte(folder))
}

// AnyNeverStored reports whether a file that has no record is in the queue, or a folder that could not be read.
func (r *Reader) AnyNeverStored() (bool, error) {
	return r.exists(`SELECT 1 FROM queue q WHERE q.reason = ` + sqlChanged + ` AND iif(q.name = x'', q.cause IS NOT NULL,
		NOT EXISTS (SELECT 1 FROM dirs d JOIN files f ON f.dir = d.id WHERE d.path = q.dir AND f.name = q.name AND f.gone IS NULL))`)
}
