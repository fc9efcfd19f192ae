package state

import (
	"math"
	"time"

	"sync-agent/state/entry"
)

// A gone path stays live in the catalog until its departure is announced, which waits
// for the changes that came with it. The column departure holds how far it has got.
const (
	sqlAccepted  = "1" // a user has confirmed it
	sqlAnnounced = "2"

	unannounced = "gone IS NOT NULL AND departure IS NOT " + sqlAnnounced
	// An inherited record's path may never have been restored to this machine.
	announceable = unannounced + " AND inherited IS NULL"
)

// HasDepartures reports whether Announce has anything to do.
func (r *Reader) HasDepartures() (bool, error) {
	return r.exists("SELECT 1 FROM files INDEXED BY files_unannounced WHERE " + announceable)
}

// MassRule says what a mass change is.
type MassRule struct {
	IsMass func(Deletions) bool
	// Pause is the longest between two announcements of one deletion.
	Pause time.Duration
}

// Announce puts the departures of what was gone by then in the journal. The rule judges them, with the day's others.
func (db *DB) Announce(goneBy, cutoff time.Time, rule MassRule) error {
	now := time.Now()
	for more := true; more; {
		err := db.write(func(t *tx) {
			t.began = now // all are one announcement
			records := t.records("WHERE (f.dir, f.name) IN (SELECT dir, name FROM files INDEXED BY files_unannounced WHERE "+
				announceable+" AND gone <= ? LIMIT ? + 0)", packTime(goneBy), page)
			more = len(records) == page
			for i := range records {
				t.announce(&records[i])
			}
			if len(records) > 0 {
				t.exec("UPDATE catalog SET cutoff = ?", packTime(cutoff))
				t.weighDepartures(rule)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *tx) announce(record *entry.Record) {
	dir, name := split(record.Path)
	if !record.Path.IsDir() {
		t.exec(`INSERT INTO departures SELECT ?, 1, gone FROM files WHERE `+byPath+` AND departure IS NULL
			ON CONFLICT DO UPDATE SET files = files + 1, began = min(began, excluded.began)`, packTime(t.began), dir, name)
	}
	t.exec("UPDATE files SET departure = "+sqlAnnounced+", announced = ? WHERE "+byPath, packTime(t.began), dir, name)
	t.activity.Count(record, nil)
	t.note(record, entry.Departed)
}

// announcedAt stays the same however often a departure is journaled: by it, a restore knows what left together.
func (t *tx) announcedAt(path entry.Path) (announced time.Time) {
	dir, name := split(path)
	t.row("SELECT coalesce(announced, ?) FROM files WHERE "+byPath, []any{packTime(t.began), dir, name}, packedTime{&announced})
	return announced
}

// weighDepartures dates a mass change from the latest moment since which the departures are one. Those
// of a busy day before it would make the tree "before it" a day old.
func (t *tx) weighDepartures(rule MassRule) {
	t.exec("DELETE FROM departures WHERE announced < ?", dayBefore(t.began))
	var live, departed int64
	t.row("SELECT (SELECT files - orphans FROM counts), coalesce(sum(files), 0) FROM departures", nil, &live, &departed)
	recent := Deletions{Files: live + departed, Waiting: departed}
	if !rule.IsMass(recent) {
		return
	}
	recent.Waiting = 0
	began, later := int64(math.MaxInt64), int64(math.MaxInt64)
	for {
		var announced, files, firstGone int64
		found := t.row("SELECT announced, files, began FROM departures WHERE announced < ? ORDER BY announced DESC LIMIT 1",
			[]any{later}, &announced, &files, &firstGone)
		if !found || rule.IsMass(recent) && time.Duration(later-announced) > rule.Pause {
			break
		}
		recent.Waiting += files
		began = min(began, firstGone)
		later = announced
	}
	t.exec("UPDATE catalog SET mass_began = iif(mass_ended > ?, min(mass_began, ?2), ?2), mass_ended = ?3, mass_uncounted = 1",
		weekBefore(t.began), began, packTime(t.began))
}

// acceptDepartures confirms, for the catalog, what has left so far. It returns the number of files that were in question.
func (t *tx) acceptDepartures() int64 {
	inQuestion, _ := t.number(`SELECT (` + countInherited + `)
		+ iif(mass_ended > 0, max(1, (SELECT count(*) FROM files WHERE ` + inMassDeparture + `)), 0) FROM catalog`)
	t.exec("UPDATE files SET departure = " + sqlAccepted + " WHERE " + unannounced)
	t.exec("UPDATE files SET inherited = NULL WHERE " + inheritedAndGone)
	t.exec("DELETE FROM departures")
	t.exec("UPDATE catalog SET mass_began = 0, mass_ended = 0, mass_deleted = 0")
	return inQuestion
}

// Unstored returns up to limit of the paths whose changes were noticed by then and are not stored, and their number.
// It leaves out those that Lagging returns.
func (r *Reader) Unstored(noticedBy time.Time, limit int) (paths []entry.Path, count int64, err error) {
	const unstored = " FROM queue WHERE since <= ? AND reason = " + sqlChanged + ` AND (name != x'' OR cause IS NOT NULL) AND NOT ` +
		lagsBehindDepartures
	paths, err = collect(r, scanSplitPath, "SELECT dir, name"+unstored+" ORDER BY id LIMIT ? + 0", packTime(noticedBy), limit)
	if err != nil || len(paths) < limit {
		return paths, int64(len(paths)), err
	}
	count, err = r.number("SELECT count(*)"+unstored, packTime(noticedBy))
	return paths, count, err
}
