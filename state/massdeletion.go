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
		count(*) > 0 AND (SELECT mass_ended < cutoff FROM catalog) FROM departures WHERE announced >= ?`, dayBefore(time.Now()))
	err = row.Scan(&live, &recent.Departed, &recent.Unmarked)
	recent.Files = live + recent.Departed
	return recent, r.describe(err)
}

// MarkMassChange is for a shard, whose recent departures are a mass change together with those of the others.
func (db *DB) MarkMassChange() error {
	all := MassRule{IsMass: func(d Deletions) bool { return d.Waiting > 0 }, Pause: 24 * time.Hour}
	return db.write(func(t *tx) { t.weighDepartures(all) })
}

// inMassDeparture selects the files of a recorded mass change that have left.
const inMassDeparture = "gone >= mass_began AND departure = " + sqlAnnounced + " AND name != x''"

// CountMassDeleted finds out how many of a mass change's departures are deletions. A file that was
// only renamed is none, and neither is one that may be, while its new name waits to be stored.
// The count is zero unless the rule takes those alone for a mass change.
func (db *DB) CountMassDeleted(isMass func(Deletions) bool) error {
	// Until more files leave, a count only falls, as files are put back. Records taken from a catalog show no renames.
	needed, err := db.exists(`SELECT 1 FROM catalog WHERE mass_ended > ?
		AND (mass_uncounted OR mass_deleted > 0 AND EXISTS (SELECT 1 FROM journal))`, weekBefore(time.Now()))
	if !needed {
		return err
	}
	var live, lost, unstored, ended int64
	row := db.pool.QueryRowContext(background, `SELECT files - orphans, mass_ended,
		(SELECT count(*) FROM files f WHERE `+inMassDeparture+` AND NOT EXISTS (SELECT 1 FROM files renamed
			WHERE renamed.inode = f.inode AND renamed.gone IS NULL AND renamed.size = f.size AND renamed.digests IS f.digests)),
		(SELECT count(*) FROM queue q WHERE since <= cutoff AND reason = `+sqlChanged+` AND name != x'' AND cause IS NULL
			AND NOT EXISTS (SELECT 1 FROM files f JOIN dirs d ON d.id = f.dir WHERE d.path = q.dir AND f.name = q.name))
		FROM counts, catalog`)
	if err := row.Scan(&live, &ended, &lost, &unstored); err != nil {
		return db.describe(err)
	}
	deleted := max(lost-unstored, 0)
	if !isMass(Deletions{Files: live + lost, Waiting: deleted}) {
		deleted = 0
	}
	return db.write(func(t *tx) {
		// A confirmation may have come meanwhile.
		t.exec(`UPDATE catalog SET mass_deleted = iif(mass_uncounted, ?1, min(mass_deleted, ?1)), mass_uncounted = ?2
			WHERE mass_ended = ?3`, deleted, unstored > 0, ended)
	})
}
