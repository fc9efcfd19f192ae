package state

import (
	"database/sql"
	"encoding/json"
	"time"

	"sync-agent/state/entry"
)

// Job is the state at a glance. Reading it costs the same at any size, but for a step over each failed path.
type Job struct {
	Identity
	Name   string
	Writer string
	// Change rises with every commit, so that a reader can tell when to look again.
	Change int64

	Files, Bytes          int64 // at the destination
	Orphans               int64 // of Files: gone from the source
	Waiting, WaitingBytes int64
	Failed                int64
	OldestWaiting         time.Time // of the paths that have not failed; zero if there is none

	Scanned   time.Time // the end of the last complete scan
	Audited   time.Time
	Confirmed time.Time // deletions noticed until then may go ahead

	Executions int64 // runs that a schedule has started
}

func (r *Reader) Job() (Job, error) {
	job, err := first(r, func(rows *sql.Rows) (j Job, err error) {
		err = rows.Scan(&j.Name, &j.Source, &j.Destination, &j.Scope, &j.Writer,
			packedTime{&j.Scanned}, packedTime{&j.Audited}, packedTime{&j.Confirmed}, &j.Executions, &j.Change,
			&j.Files, &j.Bytes, &j.Orphans, &j.Waiting, &j.WaitingBytes, &j.Failed, packedTime{&j.OldestWaiting})
		return j, err
	}, `SELECT name, source, destination, scope, writer, scanned, audited, confirmed, executions, change,
		files, bytes, orphans, waiting, waiting_bytes, failed, (SELECT since FROM queue WHERE cause IS NULL ORDER BY id LIMIT 1) FROM job, counts`)
	if err != nil {
		return Job{}, err
	} else if job == nil {
		return Job{}, ErrNoState
	}
	return *job, nil
}

// Rules is the text that the last run left to say by what it chose its files.
func (r *Reader) Rules() (rules string, err error) {
	err = r.pool.QueryRowContext(background, "SELECT rules FROM job").Scan(&rules)
	return rules, r.describe(err)
}

func (db *DB) MarkScanned(now time.Time) error {
	return db.write(func(t *tx) { t.exec("UPDATE job SET scanned = ?", packTime(now)) })
}

// Starter is what began a run. The values are stored.
type Starter string

const (
	ByHand     Starter = "manual"
	ByDaemon   Starter = "daemon"
	BySchedule Starter = "schedule"
	ByRetry    Starter = "retry"
)

// Run is a row of the history. Its ID only ever rises.
type Run struct {
	ID           int64
	StartedBy    Starter
	Began, Ended time.Time // Ended is zero while it runs, and if it was killed
	Counts       entry.Counts
	Error        string
}

const runsKept = 1000

func (db *DB) BeginRun(by Starter, now time.Time) (id int64, err error) {
	err = db.write(func(t *tx) {
		id, _ = t.number("INSERT INTO runs (started_by, began) VALUES (?, ?) RETURNING id", string(by), packTime(now))
		t.exec("DELETE FROM runs WHERE id <= ?", id-runsKept)
		if by == BySchedule {
			t.exec("UPDATE job SET executions = executions + 1")
		}
	})
	return id, err
}

func (db *DB) EndRun(run Run) error {
	counts, _ := json.Marshal(run.Counts) // numbers always marshal
	return db.write(func(t *tx) {
		t.exec("UPDATE runs SET ended = ?, counts = ?, error = ? WHERE id = ?", packTime(run.Ended), string(counts), run.Error, run.ID)
	})
}

// Runs returns the latest runs, newest first.
func (r *Reader) Runs(limit int) ([]Run, error) {
	return collect(r, func(rows *sql.Rows) (run Run, err error) {
		var counts []byte
		if err := rows.Scan(&run.ID, &run.StartedBy, packedTime{&run.Began}, packedTime{&run.Ended}, &counts, &run.Error); err != nil {
			return run, err
		}
		err = json.Unmarshal(counts, &run.Counts)
		return run, err
	}, "SELECT id, started_by, began, ended, counts, error FROM runs ORDER BY id DESC LIMIT ? + 0", limit)
}
