package state

import (
	"database/sql"
	"slices"
	"time"

	"sync-agent/state/entry"
)

// RewriteStep is how finely the day's rewrites are told apart in time.
const RewriteStep = 10 * time.Second

// Rewrites are the files that got other bytes in one RewriteStep. They go by when
// that happened in the source, since one burst may reach the destination in several runs.
type Rewrites struct {
	Began time.Time // of the first
	// Old files count towards maxOverwrites. Recent ones only help to tell when a mass change began.
	Old, Recent int64
}

// RecentRewrites returns those that wait and those that were stored in the last day, the latest first.
func (r *Reader) RecentRewrites(now time.Time) ([]Rewrites, error) {
	scan := func(rows *sql.Rows) (one Rewrites, err error) {
		err = rows.Scan(packedTime{&one.Began}, &one.Old, &one.Recent)
		return one, err
	}
	return collect(r, scan, `SELECT min(began), sum(old_files), sum(recent_files) FROM (
		SELECT began, old_files, recent_files FROM rewrites WHERE stored >= ? UNION ALL
		SELECT overwritten, 1, 0 FROM queue WHERE overwrite BETWEEN `+sqlWaiting+` AND `+sqlReleased+`)
		GROUP BY began / ? ORDER BY 1 DESC`, dayBefore(now), int64(RewriteStep))
}

// clockTick is how far a ctime can lag behind the clock.
const clockTick = 10 * time.Millisecond

// rewrittenAt is a time from before which the destination has nothing of the version. It goes by
// the ctime, unless the file is older than the object that it replaces, or is dated ahead.
func (o *Outcome) rewrittenAt(version *entry.Entry) time.Time {
	changed := version.ChangeTime.Std().Add(clockTick)
	former := o.Task.Record
	isStale := former != nil && changed.Unix() < former.Uploaded.Unix()
	if isStale || changed.After(o.Began) {
		return o.Task.Since
	}
	return changed
}

func (t *tx) countRewrites(outcomes []Outcome) {
	steps := map[int64]Rewrites{}
	for i := range outcomes {
		outcome := &outcomes[i]
		if !outcome.rewroteUnconfirmed() {
			continue
		}
		at := outcome.rewrittenAt(&outcome.Record.Entry)
		step := at.UnixNano() / int64(RewriteStep)
		sum, known := steps[step]
		if !known || at.Before(sum.Began) {
			sum.Began = at
		}
		if outcome.Overwrite.Stage == entry.OverwriteReleased {
			sum.Old++
		} else {
			sum.Recent++
		}
		steps[step] = sum
	}
	for step, sum := range steps {
		t.exec(`INSERT INTO rewrites VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET
			began = min(began, ?2), stored = ?3, old_files = old_files + ?4, recent_files = recent_files + ?5`,
			step, packTime(sum.Began), packTime(t.began), sum.Old, sum.Recent)
	}
	if len(steps) > 0 {
		t.exec("DELETE FROM rewrites WHERE stored < ?", dayBefore(t.began))
	}
}

// rewroteUnconfirmed reports whether a file's object has got other bytes, with no user's word for it.
func (o *Outcome) rewroteUnconfirmed() bool {
	former := o.Task.Record
	if o.Effect != entry.Stored || former == nil || former.Kind != entry.File {
		return false
	}
	if stage := o.Overwrite.Stage; stage != entry.NoOverwrite {
		return stage == entry.OverwriteReleased
	}
	return former.Size != o.Record.Size || former.HasDigests() && !slices.Equal(former.Parts, o.Record.Parts)
}
