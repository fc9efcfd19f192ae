package state

import (
	"time"

	"sync-agent/state/entry"
)

// Outcome is what came of a task: one effect on the index, and one ending for its row in the queue.
type Outcome struct {
	Task  *Task
	Began time.Time // before the source was looked at

	Effect entry.Effect
	// Record is the new record for Stored. For Left it is that of an object that had none, or nil.
	Record *entry.Record
	// Displaced is a path, gone from the source, whose object has made way for this one's.
	Displaced entry.Path
	// Intent tells of the writes that may have landed. Unless there is a Record, it stays with the row.
	Intent *entry.Intent
	// Overwrite is set if the path is an old file with other bytes.
	Overwrite entry.Overwrite

	Ending  Ending
	Again   time.Time   // when a task that stays is due
	Failure error       // for Failed and Refused
	Delay   entry.Delay // for a task that stays
	// Companions are other paths, whose changes are to wait no longer.
	Companions []entry.Path
}

// Ending is what becomes of a task's row.
type Ending uint8

const (
	// Finished clears the row.
	Finished Ending = iota
	// Vanished clears it too, and the path has been reported as vanished.
	Vanished
	// Postponed keeps the row, though nothing is wrong.
	Postponed
	// Unsteady keeps it, and counts an attempt that the file spoilt by changing.
	Unsteady
	// Failed keeps it with the cause and the cure.
	Failed
	// Refused is Failed where this attempt is known to have written nothing, and drops its intent.
	Refused
)

func (e Ending) clearsRow() bool { return e == Finished || e == Vanished }

// Commit records outcomes together. A task whose path was noticed again since it
// began stays in the queue, so finishing old work never clears a newer change.
// The result says whether any task stayed, or may have come due.
func (db *DB) Commit(outcomes []Outcome) (stayed bool, err error) {
	err = db.write(func(t *tx) {
		t.updateIndex(outcomes)
		t.countRewrites(outcomes)
		stayed = t.updateQueue(outcomes)
		stayed = t.hurryCompanions(outcomes) || stayed
	})
	return stayed, err
}

func (t *tx) updateIndex(outcomes []Outcome) {
	now := time.Now()
	unconfirmed := 0
	// New records go in together, but keep their place among all other changes.
	var waiting []*entry.Record
	storeWaiting := func() {
		t.store(waiting)
		waiting = nil
	}
	for i := range outcomes {
		outcome := &outcomes[i]
		if outcome.Displaced != "" {
			storeWaiting()
			t.forget(outcome.Displaced)
		}
		if outcome.Record != nil {
			t.spareJournal(outcome.Task.Record, outcome.Record)
			t.countStored(outcome.Task.Record, outcome.Record)
			waiting = append(waiting, outcome.Record)
		}
		if outcome.Effect == entry.Stored || outcome.Effect == entry.NoEffect {
			continue
		}
		storeWaiting()
		t.applyEffect(outcome.Task.Path, outcome.Effect, now)
		if outcome.deletedUnconfirmed() {
			unconfirmed++
		}
	}
	storeWaiting()
	for i := range outcomes {
		t.followReplacement(outcomes[i].Task.Record, outcomes[i].Record)
	}
	if unconfirmed > 0 {
		t.countDeletions(unconfirmed, now)
	}
}

// followReplacement does what follows from one record taking another's place. Either may be nil.
func (t *tx) followReplacement(former, record *entry.Record) {
	if former == nil || record == nil {
		return
	}
	if record.Path.IsDir() && former.Mode != 0 && record.MayLetMoreThrough(former.Attrs) {
		t.closeBelow(record.Path, former.Attrs)
	}
	if former.HasObject() && record.HasObject() && former.Key != record.Key {
		t.noteDropped(former)
	}
}

func (o *Outcome) deletedUnconfirmed() bool {
	confirmed := o.Task.Record != nil && o.Task.Record.Confirmed
	return o.Effect == entry.Removed && !o.Task.Path.IsDir() && !confirmed
}

func (t *tx) applyEffect(path entry.Path, effect entry.Effect, now time.Time) {
	switch effect {
	case entry.Left:
		t.markGone(path, now)
	case entry.Returned:
		t.markBack(path)
	case entry.Forgotten, entry.Removed:
		t.forget(path)
	case entry.NoEffect, entry.Stored:
	}
}

// store puts records in the place of the unrecorded objects, the disputes and the checkpoints that they end.
func (t *tx) store(records []*entry.Record) {
	t.putRecords(records)
	for _, record := range records {
		if t.db.anyUnrecorded.Load() {
			t.exec("DELETE FROM unrecorded WHERE key = ?", []byte(t.db.Folding().Fold(record.Key)))
		}
		if t.db.anyDisputed.Load() {
			t.exec("DELETE FROM disputed WHERE key = ?", []byte(record.Key))
		}
		if record.PartSize > 0 {
			t.dropUpload(record.Path) // with the record, so that a crash leaves one or the other
		}
	}
}

func (t *tx) updateQueue(outcomes []Outcome) (stayed bool) {
	var rows []any
	for i := range outcomes {
		task := outcomes[i].Task
		if outcomes[i].Ending.clearsRow() {
			rows = append(rows, task.ID, task.Change)
			dir, _ := task.Path.Split()
			t.changed[dir] = true // its summary may have waited for this task
		}
	}
	cleared := t.execBulk("DELETE FROM queue WHERE (id, change) IN (SELECT * FROM (VALUES ", "(?, ?)", "))", rows)
	someRenewed := cleared < int64(len(rows)/2)
	for i := range outcomes {
		outcome := &outcomes[i]
		if !outcome.Ending.clearsRow() || someRenewed && t.stillQueued(outcome.Task) {
			t.keepTask(outcome)
		}
	}
	return cleared < int64(len(outcomes))
}

func (t *tx) stillQueued(task *Task) bool {
	_, found := t.number("SELECT 1 FROM queue WHERE id = ?", task.ID)
	return found
}

func (t *tx) keepTask(outcome *Outcome) {
	task := outcome.Task
	t.exec("UPDATE queue SET due = ? WHERE id = ? AND change = ?", packTime(outcome.Again), task.ID, task.Change)
	t.keepOverwrite(outcome)
	t.noteDelay(outcome)
	switch {
	case outcome.Intent != nil:
		t.exec("UPDATE queue SET intent = ? WHERE id = ?", packIntent(*outcome.Intent), task.ID)
	case outcome.Ending == Refused && task.Intent == nil:
		t.exec("UPDATE queue SET intent = NULL WHERE id = ?", task.ID)
	}
	switch {
	case outcome.Ending == Failed, outcome.Ending == Refused:
		t.exec("UPDATE queue SET attempts = attempts + 1, cause = ?, cure = ? WHERE id = ?",
			outcome.Failure.Error(), entry.CureOf(outcome.Failure), task.ID)
	case outcome.Ending == Unsteady:
		t.exec("UPDATE queue SET attempts = attempts + 1, cause = NULL, cure = NULL WHERE id = ?", task.ID)
	case outcome.Ending.clearsRow(), outcome.Record != nil:
		t.restartWait(outcome)
	}
}

// restartWait is for a task that stays though all that had changed before its look is delivered.
// One that a scan has failed meanwhile keeps that failure.
func (t *tx) restartWait(outcome *Outcome) {
	task := outcome.Task
	reason := Changed
	if outcome.Ending == Vanished {
		reason = Missing // so that it is not reported again
	}
	t.exec("UPDATE queue SET unlisted = NULL WHERE id = ? AND change = ?", task.ID, task.Change)
	t.exec("UPDATE queue SET urgency = 0 WHERE id = ? AND hurried <= ?", task.ID, packTime(outcome.Began))
	t.exec(`UPDATE queue SET id = ?, since = ?, attempts = 0, intent = NULL, reason = max(reason, ?),
		overwrite = NULL, overwrite_of = NULL,
		cause = iif(unlisted, cause, NULL), cure = iif(unlisted, cure, NULL) WHERE id = ?`,
		t.nextChange(), packTime(outcome.Began), int64(reason), task.ID)
}
