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

// Settle commits outcomes together. A task whose path was noticed again since it
// began stays in the queue, so finishing old work never clears a newer change.
// The result says whether any task stayed.
func (db *DB) Settle(outcomes []Outcome) (stayed bool, err error) {
	err = db.write(func(t *tx) {
		now, deleted := time.Now(), 0
		for i := range outcomes {
			o := &outcomes[i]
			t.updateIndex(o, now)
			stayed = t.updateQueue(o) || stayed
			if o.Deleted {
				deleted++
			}
		}
		if deleted > 0 {
			t.countDeletions(deleted, now)
		}
	})
	return stayed, err
}

func (t *tx) updateIndex(o *Outcome, now time.Time) {
	switch {
	case o.Record != nil:
		if o.Displaced != "" {
			t.forget(o.Displaced)
		}
		t.putRecord(o.Record)
		if t.db.strangers.Load() {
			t.exec("DELETE FROM strangers WHERE key = ?", []byte(o.Record.Key))
		}
		if o.Record.PartSize > 0 {
			t.dropUpload(o.Task.Path) // with the record, so that a crash leaves one or the other
		}
	case o.Back:
		dir, name := split(o.Task.Path)
		t.exec("UPDATE files SET gone = NULL WHERE "+byPath, dir, name)
	case o.Forget:
		t.forget(o.Task.Path)
	}
	if o.Gone {
		t.markGone(o.Task.Path, now)
	}
}

func (t *tx) updateQueue(o *Outcome) (stayed bool) {
	task := o.Task
	if o.Again.IsZero() && t.exec("DELETE FROM queue WHERE id = ? AND change = ?", task.ID, task.Change) == 1 {
		return false
	}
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
		t.exec("UPDATE queue SET id = ?, since = ?, attempts = 0, cause = NULL, cure = NULL, tried = NULL, reason = max(reason, ?) WHERE id = ?",
			t.nextChange(), packTime(o.Began), o.Vanished, task.ID)
	}
	return true
}
