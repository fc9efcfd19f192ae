package state

import (
	"database/sql"

	"sync-agent/state/entry"
)

// Mode is how the job last ran.
type Mode struct {
	Catalog bool
	Mirror  bool
}

func (r *Reader) Mode() (mode Mode, err error) {
	err = r.pool.QueryRowContext(background, "SELECT journals, mirror FROM catalog, job").Scan(&mode.Catalog, &mode.Mirror)
	return mode, r.describe(err)
}

// Totals are a part of a Job's counts of the same names.
type Totals struct {
	Files, Bytes, Orphans int64
}

// ReservedTotals counts the records of the agent's own objects: those that it has set aside, or copied from another bucket.
func (r *Reader) ReservedTotals() (sum Totals, err error) {
	scan := func(rows *sql.Rows) (totals Totals, err error) {
		var dir entry.Path
		err = rows.Scan(&dir, &totals.Files, &totals.Bytes, &totals.Orphans)
		if !entry.Key(dir).Reserved() {
			return Totals{}, err
		}
		return totals, err
	}
	folders, err := collect(r, scan, `SELECT path, count(*), sum(size), count(gone)
		FROM dirs INDEXED BY dirs_reserved CROSS JOIN files ON dir = id
		WHERE instr(path, CAST('.sync-agent/' AS BLOB)) AND name != x'' GROUP BY id`)
	for _, folder := range folders {
		sum.Files += folder.Files
		sum.Bytes += folder.Bytes
		sum.Orphans += folder.Orphans
	}
	return sum, err
}
