package state

import (
	"time"

	"sync-agent/state/entry"
)

// MassChange is a run of departures or of overwrites past its cap, or of both.
type MassChange struct {
	Began time.Time `json:"began"`
	Ended time.Time `json:"ended"`
	// LastGood is the time of the catalog's last head before it, if that is known.
	LastGood time.Time `json:"last_good,omitzero"`

	// Departures is set if files have left. Deleted are those of them that were not just renamed.
	Departures  bool  `json:"departures,omitempty"`
	Deleted     int64 `json:"deleted,omitempty"`
	Overwritten int64 `json:"overwritten,omitempty"`
}

// MassChangeLasts is for how long after its end a mass change makes a restore ask.
const MassChangeLasts = 7 * 24 * time.Hour

func weekBefore(now time.Time) int64 { return packTime(now.Add(-MassChangeLasts)) }

// IsRecent is false of the zero value too.
func (m *MassChange) IsRecent() bool { return time.Since(m.Ended) < MassChangeLasts }

func (m *MassChange) Counts() entry.MassCounts {
	return entry.MassCounts{MassDeleted: m.Deleted, MassOverwritten: m.Overwritten}
}

// MassChange is zero unless there is one that nobody has confirmed. Departures and overwrites
// are confirmed apart, and told as one. Where departures are everyday work, they are left out.
func (r *Reader) MassChange(withDepartures bool) (MassChange, error) {
	var departures, overwrites MassChange
	row := r.pool.QueryRowContext(background, `SELECT mass_began, mass_ended, mass_ended > 0, mass_deleted,
		overwrites_began, overwrites_ended, overwrites_files FROM catalog`)
	err := row.Scan(packedTime{&departures.Began}, packedTime{&departures.Ended}, &departures.Departures, &departures.Deleted,
		packedTime{&overwrites.Began}, packedTime{&overwrites.Ended}, &overwrites.Overwritten)
	if err != nil {
		return MassChange{}, r.describe(err)
	}
	mass := overwrites
	if withDepartures {
		mass = joinMassChanges(departures, overwrites)
	}
	if mass.Ended.IsZero() {
		return MassChange{}, nil
	}
	// A shard knows only its own heads, which are no moments of the whole tree.
	lastGood, err := r.number("SELECT max(written) FROM moments, job, catalog WHERE written <= ? AND scope = '' AND journals", packTime(mass.Began))
	mass.LastGood = unpackTime(lastGood)
	return mass, err
}

func joinMassChanges(departures, overwrites MassChange) MassChange {
	joined, earlier := departures, overwrites
	if overwrites.Ended.After(departures.Ended) {
		joined, earlier = overwrites, departures
	}
	if !earlier.IsRecent() {
		return joined
	}
	if earlier.Began.Before(joined.Began) {
		joined.Began = earlier.Began
	}
	joined.Departures = true
	joined.Deleted = departures.Deleted
	joined.Overwritten = overwrites.Overwritten
	return joined
}

// noteMoment keeps the heads of the last week, and the last one before that week or before a mass change.
func (t *tx) noteMoment(written time.Time) {
	if written.IsZero() {
		return
	}
	t.exec("INSERT OR IGNORE INTO moments VALUES (?)", packTime(written))
	t.exec(`DELETE FROM moments WHERE written < (SELECT max(written) FROM moments WHERE written <=
		(SELECT min(?1, iif(mass_ended > ?1, mass_began, ?1), iif(overwrites_ended > ?1, overwrites_began, ?1)) FROM catalog))`,
		weekBefore(t.began))
}

// markMassOverwrite joins it to one that is still recent.
func (t *tx) markMassOverwrite(mass MassChange) {
	t.exec(`UPDATE catalog SET overwrites_began = iif(overwrites_ended > ?4, min(overwrites_began, ?1), ?1),
		overwrites_files = iif(overwrites_ended > ?4, max(overwrites_files, ?3), ?3), overwrites_ended = max(overwrites_ended, ?2)`,
		packTime(mass.Began), packTime(mass.Ended), mass.Overwritten, weekBefore(t.began))
}

// InheritMassChange takes over one that a catalog tells of, so that it outlives the log that it is in.
func (db *DB) InheritMassChange(mass MassChange) error {
	if !mass.IsRecent() {
		return nil
	}
	return db.write(func(t *tx) {
		if mass.Overwritten > 0 {
			t.markMassOverwrite(mass)
		}
		if mass.Departures {
			t.exec(`UPDATE catalog SET mass_began = iif(mass_ended > ?3, min(mass_began, ?1), ?1),
				mass_ended = max(mass_ended, ?2), cutoff = max(cutoff, ?2), mass_deleted = max(mass_deleted, ?4)`,
				packTime(mass.Began), packTime(mass.Ended), weekBefore(t.began), mass.Deleted)
		}
		t.noteMoment(mass.LastGood)
	})
}
