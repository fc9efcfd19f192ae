package state

import (
	"time"

	"sync-agent/state/entry"
)

// A busy file's row waits on purpose. It is hurried when its change is needed sooner, and
// stays so until a look that began after that has delivered it.

// The values of entry.Backoff and entry.Urgency, for SQL.
const (
	sqlLagging          = "2"
	sqlDistantDeparture = "1"
	sqlRelatedChange    = "2"
	sqlAwaited          = "3"
)

const (
	// The last change of a busy file is not lost by a departure in another folder, but only late.
	lagsBehindDepartures = "(backoff IS " + sqlLagging + " AND urgency <= " + sqlDistantDeparture + ")"

	hasBusyRecord = `EXISTS (SELECT 1 FROM dirs d JOIN files f ON f.dir = d.id
		WHERE d.path = queue.dir AND f.name = queue.name AND f.spacing IS NOT NULL)`
)

// hurry has the chosen rows looked at now. Their conditions' parameters begin at ?4.
func (t *tx) hurry(urgency, chosen string, args ...any) {
	t.exec(`UPDATE queue SET urgency = max(urgency, `+urgency+`), hurried = ?1, change = ?2, due = iif(due < ?3, min(due, ?1), due)
		WHERE cause IS NULL AND reason = `+sqlChanged+" AND "+chosen,
		append([]any{time.Now().UnixNano(), t.nextChange(), packTime(NextRun)}, args...)...)
}

// HurryAwaited hurries the changes that were noticed by then, for a user who waits.
func (db *DB) HurryAwaited(noticedBy time.Time) error {
	return db.writeQueue(func(t *tx) {
		t.hurry(sqlAwaited, "since <= ?4 AND (due > ?1 AND due < ?3 OR delay IS NOT NULL OR "+hasBusyRecord+")", packTime(noticedBy))
	})
}

// HurryForDepartures hurries the busy files that may hold what the paths held whose departures are not announced yet.
func (db *DB) HurryForDepartures(noticedBy time.Time) error {
	if some, err := db.HasDepartures(); !some {
		return err
	}
	const urgency = `iif(dir IN (SELECT path FROM dirs WHERE id IN (SELECT dir FROM files INDEXED BY files_unannounced WHERE ` +
		announceable + ")), " + sqlRelatedChange + ", " + sqlDistantDeparture + ")"
	return db.writeQueue(func(t *tx) { t.hurry(urgency, "since <= ?4 AND "+hasBusyRecord, packTime(noticedBy)) })
}

// hurryCompanions keeps a database and its log from being stored minutes apart. It reports whether there may be any.
func (t *tx) hurryCompanions(outcomes []Outcome) (some bool) {
	for i := range outcomes {
		for _, companion := range outcomes[i].Companions {
			dir, name := split(companion)
			t.hurry(sqlRelatedChange, "dir = ?4 AND name = ?5", dir, name)
			some = true
		}
	}
	return some
}

// noteDelay is for a row that stays.
func (t *tx) noteDelay(outcome *Outcome) {
	delay := outcome.Delay
	t.exec("UPDATE queue SET delay = ?, backoff = nullif(?, 0), overdue = nullif(?, 0) WHERE id = ?",
		textOrNull(delay.Reason), int64(delay.Backoff), packTime(delay.Overdue), outcome.Task.ID)
}

// Lagging returns up to limit of the busy files that Unstored leaves out.
func (r *Reader) Lagging(noticedBy time.Time, limit int) ([]entry.Path, error) {
	return collect(r, scanSplitPath, "SELECT dir, name FROM queue INDEXED BY queue_backed_off WHERE backoff IS NOT NULL AND (since > ? OR "+
		lagsBehindDepartures+") ORDER BY dir, name LIMIT ? + 0", packTime(noticedBy), limit)
}

// AnyBusyUnsent reports whether a busy file still has a change waiting that was noticed by then.
func (r *Reader) AnyBusyUnsent(noticedBy time.Time) (bool, error) {
	return r.exists("SELECT 1 FROM queue WHERE since <= ? AND cause IS NULL AND reason = "+sqlChanged+" AND "+hasBusyRecord, packTime(noticedBy))
}

// BusyFiles counts the files that wait because they keep changing.
func (r *Reader) BusyFiles() (int64, error) {
	return r.number("SELECT count(*) FROM queue INDEXED BY queue_backed_off WHERE backoff IS NOT NULL")
}

// LongestWaiting returns up to limit tasks of each way to be late: overdue, failed, due and queued.
func (r *Reader) LongestWaiting(now time.Time, limit int) ([]Task, error) {
	return collect(r, scanTask, selectTasks+`WHERE q.id IN (
		SELECT * FROM (SELECT id FROM queue WHERE overdue <= ?1 ORDER BY overdue LIMIT ?2 + 0) UNION ALL
		SELECT * FROM (SELECT id FROM queue WHERE cause IS NOT NULL ORDER BY id LIMIT ?2 + 0) UNION ALL
		SELECT * FROM (SELECT id FROM queue WHERE due <= ?1 ORDER BY due, id LIMIT ?2 + 0) UNION ALL
		SELECT * FROM (SELECT id FROM queue ORDER BY id LIMIT ?2 + 0))`, packTime(now), limit)
}
