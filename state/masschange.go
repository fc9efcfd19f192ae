package state

import "time"

// RecentDepartures are those of the last day that nobody has confirmed.
type RecentDepartures struct {
	// Files are those that have stayed, and the Departed.
	Files, Departed int64
	// Unmarked is set if some are not part of a recorded mass change.
	Unmarked bool
}

func (r *Reader) RecentDepartures() (recent RecentDepartures, err error) {
	var live int64
	row := r.pool.QueryRowContext(background, `SELECT (SELECT files - orphans FROM counts), coalesce(sum(files), 0),
		count(*) > 0 AND (SELECT mass_ended < cutoff FROM catalog) FROM departures WHERE announced >= ?`, packTime(time.Now().Add(-24*time.Hour)))
	err = row.Scan(&live, &recent.Departed, &recent.Unmarked)
	recent.Files = live + recent.Departed
	return recent, r.describe(err)
}

// MarkMassChange is for a shard, whose recent departures are a mass change together with those of the others.
func (db *DB) MarkMassChange() error {
	all := MassRule{IsMass: func(d Deletions) bool { return d.Waiting > 0 }, Pause: 24 * time.Hour}
	return db.write(func(t *tx) { t.weighDepartures(all) })
}

// InheritMassChange takes over one that a catalog tells of, so that it outlives the log that it is in.
func (db *DB) InheritMassChange(mass MassChange) error {
	if time.Since(mass.Ended) >= MassChangeLasts {
		return nil
	}
	return db.write(func(t *tx) {
		t.exec(`UPDATE catalog SET mass_began = iif(mass_ended > ?3, min(mass_began, ?1), ?1),
			mass_ended = max(mass_ended, ?2), cutoff = max(cutoff, ?2)`,
			packTime(mass.Began), packTime(mass.Ended), packTime(t.began.Add(-MassChangeLasts)))
	})
}
