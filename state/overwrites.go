package state

import (
	"cmp"
	"time"

	"sync-agent/state/entry"
)

// An overwrite's stage is part of its path's row in the queue. So it outlasts
// kills and days, and ends with the row: when the file is stored, has its
// recorded bytes again, or has left.

// The stages, for SQL.
const (
	sqlSuspected = "1"
	sqlWaiting   = "2"
	sqlHeld      = "3"
	sqlReleased  = "4"
	sqlConfirmed = "5"
)

// Overwrites is what the guard against mass overwrite weighs.
type Overwrites struct {
	Files int64 // at the destination, and still in the source
	// These are the files in the queue that are at each stage.
	Suspected, Waiting, Held, Released int64
	LastDay                            int64 // replaced in the last 24 hours without confirmation
}

// Certain is the number of the day's old files that are known to have other bytes.
func (o Overwrites) Certain() int64 { return o.LastDay + o.Waiting + o.Held + o.Released }

// Add takes in those of another shard.
func (o *Overwrites) Add(other Overwrites) {
	o.Files += other.Files
	o.Suspected += other.Suspected
	o.Waiting += other.Waiting
	o.Held += other.Held
	o.Released += other.Released
	o.LastDay += other.LastDay
}

func (r *Reader) Overwrites(now time.Time) (o Overwrites, err error) {
	const at = "(SELECT coalesce(sum(files), 0) FROM overwrite_stages WHERE stage = "
	row := r.pool.QueryRowContext(background, "SELECT files - orphans, "+
		at+sqlSuspected+"), "+at+sqlWaiting+"), "+at+sqlHeld+"), "+at+sqlReleased+"), "+
		"(SELECT coalesce(sum(old_files), 0) FROM rewrites WHERE stored >= ?) FROM counts", dayBefore(now))
	err = row.Scan(&o.Files, &o.Suspected, &o.Waiting, &o.Held, &o.Released, &o.LastDay)
	return o, r.describe(err)
}

func dayBefore(now time.Time) int64 { return packTime(now.Add(-24 * time.Hour)) }

// AnySuspectToRead reports whether this run has yet to read an old file that has changed.
func (r *Reader) AnySuspectToRead() (bool, error) {
	return r.exists("SELECT 1 FROM queue INDEXED BY queue_overwrites WHERE overwrite = "+sqlSuspected+" AND cause IS NULL AND due < ?",
		packTime(NextRun))
}

func (t *tx) markSuspects(notices []Notice) {
	for i := range notices {
		if notices[i].Suspect {
			dir, name := split(notices[i].Path)
			t.exec("UPDATE queue SET overwrite = "+sqlSuspected+" WHERE dir = ? AND name = ? AND overwrite IS NULL", dir, name)
		}
	}
}

// keepOverwrite saves that a task waits or is held, unless the guard or a user has spoken since it was read.
func (t *tx) keepOverwrite(outcome *Outcome) {
	overwrite := outcome.Overwrite
	if overwrite.Stage != entry.OverwriteWaiting && overwrite.Stage != entry.OverwriteHeld {
		return
	}
	task := outcome.Task
	version := overwrite.Version.Version()
	t.exec(`UPDATE queue SET overwrite = ?, overwrite_of = ?, overwritten = ?
		WHERE id = ? AND coalesce(overwrite, `+sqlSuspected+`) IN (`+sqlSuspected+`, ?)`,
		int64(overwrite.Stage), appendVersion(nil, &version), packTime(outcome.rewrittenAt(overwrite.Version)),
		task.ID, int64(task.Overwrite.Stage))
}

// ReleaseOverwrites lets through those that wait and were noticed by then.
func (db *DB) ReleaseOverwrites(noticedBy time.Time) error {
	return db.writeQueue(func(t *tx) { t.advanceWaiting(entry.OverwriteReleased, "since <= ?3", packTime(noticedBy)) })
}

// advanceWaiting moves the overwrites that wait and meet the condition to a stage, and makes them due.
func (t *tx) advanceWaiting(stage entry.OverwriteStage, condition string, args ...any) (files int64) {
	return t.exec("UPDATE queue SET overwrite = ?1, change = ?2, due = 0 WHERE overwrite = "+sqlWaiting+" AND "+condition,
		append([]any{int64(stage), t.nextChange()}, args...)...)
}

// StopMassOverwrite holds the overwrites that wait, but for those whose objects the destination keeps as versions.
// If it is not known whether it keeps any, they are those with a version ID.
// What it lets through is recorded as part of the mass change first.
func (db *DB) StopMassOverwrite(keepsVersions entry.Answer, began time.Time, files int64) error {
	const hasVersionID = `EXISTS (SELECT 1 FROM files f JOIN dirs d ON d.id = f.dir
		WHERE d.path = queue.dir AND f.name = queue.name AND f.version_id IS NOT NULL)`
	isKept := [...]string{entry.Unknown: hasVersionID, entry.No: "false", entry.Yes: "true"}[keepsVersions]
	return db.writeQueue(func(t *tx) {
		if t.advanceWaiting(entry.OverwriteReleased, isKept) > 0 || keepsVersions == entry.Yes {
			t.markMassOverwrite(MassChange{Began: began, Ended: t.began, Overwritten: files})
		}
		t.advanceWaiting(entry.OverwriteHeld, "true")
	})
}

// The rows that agent confirm-overwrites is for: those that the brake holds, and those that have failed over inherited records.
const (
	failedOverInherited = `cause IS NOT NULL AND EXISTS (SELECT 1 FROM files f JOIN dirs d ON d.id = f.dir
		WHERE d.path = queue.dir AND f.name = queue.name AND f.inherited IS NOT NULL AND f.gone IS NULL)`
	awaitsConfirmation = "(overwrite = " + sqlHeld + " OR " + failedOverInherited + ")"
)

// ConfirmOverwrites lets just the files that are held now replace their objects, and says that a mass
// overwrite which has gone through was meant. It returns the number of files that were in question.
func (db *DB) ConfirmOverwrites() (count int64, err error) {
	err = db.writeQueue(func(t *tx) {
		held := t.exec("UPDATE queue SET overwrite = "+sqlConfirmed+", due = 0, attempts = 0, change = ? WHERE "+awaitsConfirmation, t.nextChange())
		t.exec(`UPDATE files SET inherited = NULL WHERE inherited IS NOT NULL AND gone IS NULL AND (dir, name) IN
			(SELECT d.id, q.name FROM queue q JOIN dirs d ON d.path = q.dir WHERE q.overwrite = ` + sqlConfirmed + `)`)
		stored, _ := t.number("SELECT overwrites_files FROM catalog WHERE overwrites_ended > ?", weekBefore(t.began))
		count = cmp.Or(held, stored)
		if count > 0 {
			t.exec("DELETE FROM rewrites") // the day's count starts anew
			t.exec("UPDATE queue SET overwrite = " + sqlConfirmed + " WHERE overwrite = " + sqlReleased)
		}
		t.exec("UPDATE catalog SET overwrites_began = 0, overwrites_ended = 0, overwrites_files = 0")
	})
	return count, err
}
