package state

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"sync-agent/state/entry"
)

func openFresh(t *testing.T) (*DB, Options) {
	t.Helper()
	opts := Options{Identity: Identity{Source: "/src", Destination: "dest"}, StateDir: t.TempDir()}
	db, err := Open(opts)
	succeed(t, err)
	t.Cleanup(func() { db.Close() })
	return db, opts
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func noticed(t *testing.T, db *DB, path entry.Path, size int64) *Task {
	t.Helper()
	succeed(t, db.Enqueue([]Notice{{Path: path, Size: size}}))
	task, err := db.Task(path)
	succeed(t, err)
	return task
}

func settled(t *testing.T, db *DB, outcome Outcome) (stayed bool) {
	t.Helper()
	outcome.Began = time.Now()
	stayed, err := db.Commit([]Outcome{outcome})
	succeed(t, err)
	return stayed
}

func sentRecord(path entry.Path, size int64) *entry.Record {
	return &entry.Record{Entry: entry.Entry{Path: path, Size: size}, Key: entry.Key(path), DestETag: "etag"}
}

func TestANewerChangeSurvivesAnOldOutcome(t *testing.T) {
	for name, outcome := range map[string]Outcome{
		"sent":     {Effect: entry.Stored, Record: sentRecord("f", 1)},
		"gone":     {Effect: entry.Left},
		"failed":   {Ending: Failed, Failure: errors.New("refused"), Again: NextRun},
		"put off":  {Ending: Postponed, Again: NextRun},
		"excluded": {},
	} {
		db, _ := openFresh(t)
		outcome.Task = noticed(t, db, "f", 1)
		noticed(t, db, "f", 2)
		stayed := settled(t, db, outcome)
		due, err := db.Oldest(time.Now(), nil, 10)
		succeed(t, err)
		if !stayed || len(due) != 1 || due[0].Size != 2 {
			t.Fatalf("%s: stayed is %t and %+v is due, want the newer change", name, stayed, due)
		}
		if settled(t, db, Outcome{Task: &due[0], Record: sentRecord("f", 2)}) {
			t.Fatalf("%s: the newer change's own outcome did not clear it", name)
		}
	}
}

func TestKeptCountsEqualTheTables(t *testing.T) {
	db, _ := openFresh(t)
	dice := rand.New(rand.NewPCG(1, 2))
	for step := range 300 {
		path := entry.Path([]string{"", "a/", "a/b/", "\xff/"}[dice.IntN(4)] + []string{"", "f", "g"}[dice.IntN(3)])
		size := dice.Int64N(100)
		if path.IsDir() {
			size = 0
		}
		task := noticed(t, db, path, size)
		outcomes := []Outcome{
			{Effect: entry.Stored, Record: sentRecord(path, size)}, {Effect: entry.Left}, {Effect: entry.Forgotten},
			{Ending: Failed, Failure: errors.New("refused"), Again: NextRun}, {Ending: Unsteady, Again: NextRun},
		}
		if choice := dice.IntN(len(outcomes) + 1); choice < len(outcomes) {
			outcomes[choice].Task = task
			settled(t, db, outcomes[choice])
		} else {
			succeed(t, db.Fail(ScanFailure{Path: path, Cause: errors.New("unreadable"), Due: NextRun}))
		}

		var want [6]int64
		succeed(t, db.Walk(entry.Root, func(records []entry.Record) error {
			for _, record := range records {
				if !record.Path.IsDir() {
					want[0]++
					want[1] += record.Size
					if !record.Gone.IsZero() {
						want[2]++
					}
				}
			}
			return nil
		}))
		succeed(t, db.pool.QueryRow(`SELECT count(nullif(name, x'')), coalesce(sum(size), 0), count(cause) FROM queue`).Scan(&want[3], &want[4], &want[5]))
		job, err := db.Job()
		succeed(t, err)
		if got := [6]int64{job.Files, job.Bytes, job.Orphans, job.Waiting, job.WaitingBytes, job.Failed}; got != want {
			t.Fatalf("after step %d the counts are %v, want %v", step, got, want)
		}
	}
}

func TestWalkVisitsASubtreeOnceAcrossPages(t *testing.T) {
	db, _ := openFresh(t)
	paths := []entry.Path{"a", "a.b/f", "a0/f", "a/", "a/\xff/f", "a/d/f"}
	for i := range page + 1 {
		paths = append(paths, entry.Path(fmt.Sprint("a/", i)))
	}
	succeed(t, db.write(func(tx *tx) {
		for _, path := range paths {
			tx.putRecords([]*entry.Record{sentRecord(path, 0)})
		}
	}))
	visits := map[entry.Path]int{}
	succeed(t, db.Walk("a/", func(records []entry.Record) error {
		for _, record := range records {
			visits[record.Path]++
		}
		return nil
	}))
	for _, path := range paths {
		if visits[path] > 1 || visits[path] == 1 != path.Within("a/") {
			t.Errorf("%q was visited %d times", path, visits[path])
		}
	}
}
