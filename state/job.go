package state

import (
	"cmp"
	"database/sql"
	"time"

	"sync-agent/state/entry"
)

// Job is the state at a glance. Reading it costs the same at any size, but for a step over each failed path.
type Job struct {
	Identity
	Name string
	// ID is in the objects that the job writes now. FirstID is the one that it was
	// given when its state was made, and differs only while jobId is set.
	ID, FirstID entry.JobID
	Secret      []byte
	Folding     entry.Folding
	// Change rises with every commit, so that a reader can tell when to look again.
	Change int64

	Files, Bytes          int64 // at the destination
	Orphans               int64 // of Files: gone from the source
	Waiting, WaitingBytes int64
	Failed                int64
	OldestWaiting         time.Time // of the paths that have not failed; zero if there is none

	Created  time.Time
	Upgraded time.Time // zero unless the state was of format 1
	Scanned  time.Time // the end of the last complete scan
	Audited  time.Time

	Executions int64 // runs that a schedule has started
}

func (r *Reader) Job() (Job, error) {
	job, err := first(r, scanJob, `SELECT
		name, source, destination, scope, configured_id, default_id, secret, folds_case, folds_unicode,
		created, upgraded, scanned, audited, executions, change,
		files, bytes, orphans, waiting, waiting_bytes, failed,
		(SELECT since FROM queue WHERE cause IS NULL ORDER BY id LIMIT 1)
		FROM job, counts`)
	if err != nil {
		return Job{}, err
	}
	if job == nil {
		return Job{}, ErrNoState
	}
	return *job, nil
}

func scanJob(rows *sql.Rows) (j Job, err error) {
	err = rows.Scan(
		&j.Name, &j.Source, &j.Destination, &j.Scope, &j.ID, &j.FirstID, &j.Secret, &j.Folding.Case, &j.Folding.Unicode,
		packedTime{&j.Created}, packedTime{&j.Upgraded}, packedTime{&j.Scanned}, packedTime{&j.Audited}, &j.Executions, &j.Change,
		&j.Files, &j.Bytes, &j.Orphans, &j.Waiting, &j.WaitingBytes, &j.Failed,
		packedTime{&j.OldestWaiting})
	j.ID = cmp.Or(j.ID, j.FirstID)
	return j, err
}

// Rules is the text that the last run left to say by what it chose its files.
func (r *Reader) Rules() (rules string, err error) {
	err = r.pool.QueryRowContext(background, "SELECT rules FROM job").Scan(&rules)
	return rules, r.describe(err)
}

func (db *DB) MarkScanned(now time.Time) error {
	return db.write(func(t *tx) { t.exec("UPDATE job SET scanned = ?", packTime(now)) })
}
