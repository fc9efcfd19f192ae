package state

import (
	"math/rand/v2"
	"testing"

	"sync-agent/state/entry"
)

// After any history, a directory never matches while a record needs a recheck, nor a listing that differs.
func TestASummaryFollowsEveryChangeOfARecord(t *testing.T) {
	db, _ := openFresh(t)
	dice := rand.New(rand.NewPCG(3, 4))
	matched := 0
	for step := range 400 {
		path := entry.Path("d/" + []string{"", "f", "g", "h"}[dice.IntN(4)])
		record := sentRecord(path, dice.Int64N(3))
		record.Key = "other/" + record.Key
		record.Mode = dice.Uint32N(3)
		switch choice := dice.IntN(12); choice {
		case 0:
			succeed(t, db.RecheckObjects([]entry.Record{*record}))
			settled(t, db, Outcome{Task: noticed(t, db, path, 0)})
		case 1:
			succeed(t, db.write((*tx).recheckSpelledKeys))
		default:
			outcomes := []Outcome{
				{Effect: entry.Left},
				{Effect: entry.Returned},
				{Effect: entry.Forgotten},
				{Effect: entry.Stored, Record: record, Displaced: "d/h"},
				{Effect: entry.Stored, Record: record},
			}
			outcome := outcomes[min(choice-2, len(outcomes)-1)]
			outcome.Task = noticed(t, db, path, 0)
			settled(t, db, outcome)
		}

		records, err := db.Children("d/", "", 10)
		succeed(t, err)
		var listed Summary
		sure := len(records) > 0
		for i := range records {
			if records[i].Gone.IsZero() {
				listed.Add(&records[i].Entry)
				sure = sure && records[i].Recheck == entry.NoRecheck
			}
		}
		got, _, err := db.Matches("d/", listed)
		succeed(t, err)
		if got {
			matched++
		}
		if got && !sure {
			t.Fatalf("after step %d, records that need a recheck match: %+v", step, records)
		}
		listed.Add(&entry.Entry{Path: "d/new"})
		if got, _, err := db.Matches("d/", listed); got || err != nil {
			t.Fatalf("after step %d, a listing with one more file gives %t, %v", step, got, err)
		}
	}
	if matched < 100 {
		t.Errorf("only %d steps of 400 matched", matched)
	}
}

func TestASummaryTellsVersionsApartAsSameVersionDoes(t *testing.T) {
	changes := []func(*entry.Entry){
		func(e *entry.Entry) { e.Kind++ }, func(e *entry.Entry) { e.Size++ }, func(e *entry.Entry) { e.Inode++ },
		func(e *entry.Entry) { e.ModTime.Nsec++ }, func(e *entry.Entry) { e.ChangeTime.Sec++ }, func(e *entry.Entry) { e.Mode++ },
		func(e *entry.Entry) { e.UID++ }, func(e *entry.Entry) { e.GID++ }, func(e *entry.Entry) { e.Xattrs += "x" },
		func(e *entry.Entry) { e.ETag += "x" }, func(e *entry.Entry) { e.MetaSum++ },
	}
	for _, before := range []entry.Entry{{Path: "file"}, {Path: "dir/"}, {Path: "object", ETag: "e"}} {
		for i, change := range changes {
			after := before
			change(&after)
			var a, b Summary
			a.Add(&before)
			b.Add(&after)
			if a == b != before.SameVersion(&after) {
				t.Errorf("change %d of %s: equal summaries is %t", i, before.Path, a == b)
			}
		}
	}
}
