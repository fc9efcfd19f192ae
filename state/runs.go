package state

import (
	"database/sql"
	"encoding/json"
	"time"

	"sync-agent/state/entry"
)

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
