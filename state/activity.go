package state

import "sync-agent/state/entry"

// Each row of the journal counts what its changes did to the tree. Records that
// are only journaled again, or inherited from a catalog, count for nothing.

// countStored comes before the record takes the place of its task's, which may be nil.
func (t *tx) countStored(former, record *entry.Record) {
	if former.IsGone() {
		former = t.recordForJournal(former.Path) // its departure may have been announced since the task began
	}
	t.activity.Count(unlessAnnounced(former), record)
}

// unlessAnnounced is nil for a record that the catalog's tree lacks.
func unlessAnnounced(record *entry.Record) *entry.Record {
	if record == nil || record.Announced {
		return nil
	}
	return record
}

// JournalActivity sums the rows through the given one.
func (r *Reader) JournalActivity(through int64) (sum entry.Activity, err error) {
	row := r.pool.QueryRowContext(background, `SELECT coalesce(sum(added), 0), coalesce(sum(changed), 0),
		coalesce(sum(deleted), 0), coalesce(sum(bytes), 0) FROM journal WHERE id <= ?`, through)
	err = row.Scan(&sum.Added, &sum.Changed, &sum.Deleted, &sum.Bytes)
	return sum, r.describe(err)
}
