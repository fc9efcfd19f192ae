package state

import (
	"time"

	"sync-agent/state/entry"
)

// Outcome is what came of a task.
type Outcome struct {
	Task  *Task
	Began time.Time // before the source was looked at

	// What is now known about the destination.
	Record *entry.Record
	Gone   bool // the object stays, and its path has left the source
	Back   bool // its path cannot be said to have left after all
	Forget bool // the object is not ours any more

	// Displaced is a path, gone from the source, whose key Record has taken.
	Displaced entry.Path
	// Deleted counts towards the day's deletions.
	Deleted bool

	// Again keeps the task in the queue until then.
	Again   time.Time
	Failure error
	// Refused takes back this try's Intend: its write is known not to have landed.
	Refused bool
	// Vanished has been told, and must not be again.
	Vanished bool
	// Unsteady counts an attempt that the source spoilt by changing.
	Unsteady bool
}

// Commit records outcomes together. A task whose path was noticed again since it
// began stays in the queue, so finishing old work never clears a newer change.
// The result says whether any task stayed.
func (db *DB) Commit(outcomes []Outcome) (stayed bool, err error) {
	err = db.write(func(t *tx) {
		t.updateIndex(outcomes)
		stayed = t.updateQueue(outcomes)
	})
	return stayed, err
}

func (t *tx) updateIndex(outcomes []Outcome) {
	now, deleted := time.Now(), 0
	var records []*entry.Record
	for i := range outcomes {
		o := &outcomes[i]
		// Records go in together, but keep their place among all other changes.
		if o.Record == nil || o.Displaced != "" {
			t.store(records)
			records = nil
		}
		switch {
		case o.Record != nil:
			if o.Displaced != "" {
				t.forget(o.Displaced)
			}
			records = append(records, o.Record)
		case o.Back:
			t.markBack(o.Task.Path)
		case o.Forget:
			t.forget(o.Task.Path)
		}
		if o.Gone {
			t.store(records)
			records = nil
			t.markGone(o.Task.Path, now)
		}
		if o.Deleted {
			deleted++
		}
	}
	t.store(records)
	if deleted > 0 {
		t.countDeletions(deleted, now)
	}
}

// store puts records in the place of the strangers and the checkpoints that they end.
func (t *tx) store(records []*entry.Record) {
	t.putRecords(records)
	for _, record := range records {
		if t.db.strangers.Load() {
			t.exec("DELETE FROM strangers WHERE key = ?", []byte(record.Key))
		}
		if record.PartSize > 0 {
			t.dropUpload(record.Path) // with the record, so that a crash leaves one or the other
		}
	}
}

func (t *tx) updateQueue(outcomes []Outcome) (stayed bool) {
	var finished []any
	for i := range outcomes {
		if o := &outcomes[i]; o.Again.IsZero() {
			finished = append(finished, o.Task.ID, o.Task.Change)
			dir, _ := o.Task.Path.Split()
			t.changed[dir] = true // its summary may have waited for this task
		}
	}
	cleared := t.execBulk("DELETE FROM queue WHERE (id, change) IN (SELECT * FROM (VALUES ", "(?, ?)", "))", finished)
	someRenewed := cleared < int64(len(finished)/2)
	for i := range outcomes {
		if o := &outcomes[i]; someRenewed || !o.Again.IsZero() {
			t.keepTask(o)
		}
	}
	return cleared < int64(len(outcomes))
}

// keepTask does nothing to a task that has been cleared.
func (t *tx) keepTask(o *Outcome) {
	task := o.Task
	t.exec("UPDATE queue SET due = ? WHERE id = ? AND change = ?", packTime(o.Again), task.ID, task.Change)
	if o.Refused && task.Tried == nil {
		t.exec("UPDATE queue SET tried = NULL WHERE id = ?", task.ID)
	}
	switch {
	case o.Failure != nil:
		t.exec("UPDATE queue SET attempts = attempts + 1, cause = ?, cure = ? WHERE id = ?", o.Failure.Error(), entry.CureOf(o.Failure), task.ID)
	case o.Unsteady:
		t.exec("UPDATE queue SET attempts = attempts + 1, cause = NULL, cure = NULL WHERE id = ?", task.ID)
	case o.Record != nil, o.Again.IsZero():
		// All that had changed before this look is delivered, so the wait starts anew.
		reason := Changed
		if o.Vanished {
			reason = Missing
		}
		t.exec("UPDATE queue SET id = ?, since = ?, attempts = 0, cause = NULL, cure = NULL, tried = NULL, reason = max(reason, ?) WHERE id = ?",
			t.nextChange(), packTime(o.Began), int64(reason), task.ID)
	}
}
