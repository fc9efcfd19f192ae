package reconcile

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/store"
	"sync-agent/syncer/transfer"
)

// update is the work on a path that the source has.
type update struct {
	r       *Reconciler
	task    *Task
	content *store.Content
	facts   Facts
	result  Result

	write    transfer.Write
	flight   *events.Flight
	writes   int           // so far
	original *entry.Record // the object to copy, unless that is the source's own
	// announced is the intent of the write under way.
	announced *entry.Intent
	// former is the path's object, which is superseded if it has another key than the new one.
	former *entry.Record
	// renamedFrom looks findRenamedFrom's answer up once.
	renamedFrom func() (*entry.Record, error)
	siblings    siblingSearch
}

func (r *Reconciler) present(ctx context.Context, task *Task, content *store.Content) (*Result, error) {
	content.Bytes = watchedBytes{Bytes: content.Bytes, activity: task.Activity}
	u := &update{r: r, task: task, content: content, facts: r.newFacts(task.Path, Present)}
	u.renamedFrom = sync.OnceValues(u.findRenamedFrom)
	if task.Record.IsGone() {
		u.result.Effect = entry.Returned
	}
	err := u.run(ctx)
	if u.flight != nil {
		u.result.Done, u.result.Sent = u.flight.End()
	}
	if u.checkpointIsUseless(ctx, err) {
		if abandonErr := r.Mover.Abandon(ctx, u.write.Checkpoint); abandonErr != nil {
			err = abandonErr
		}
	}
	if err == nil && u.result.Record != nil {
		err = u.finish(ctx)
	}
	if err == nil && u.facts.Destination.Hierarchical {
		err = u.noteForFolderTimes()
	}
	if err != nil {
		u.result.Record = nil
	}
	u.offerAsSibling()
	if u.result.Record != nil {
		u.result.Effect = entry.Stored
	} else {
		r.shared.claims.release(u.result.Key, task.Path)
	}
	u.result.Source = u.facts.Source
	return &u.result, err
}

func (u *update) run(ctx context.Context) error {
	u.observeSource()
	for {
		u.result.Step = u.r.decide(&u.facts)
		if stage := u.result.Step.Overwrite; stage != entry.NoOverwrite {
			u.result.Overwrite = entry.Overwrite{Stage: stage, Version: &u.facts.Source.Entry}
		}
		done, err := u.take(ctx, u.result.Step)
		if done || err != nil {
			return err
		}
	}
}

// take carries out one step, and reports whether that ends the work.
func (u *update) take(ctx context.Context, step Step) (done bool, err error) {
	switch step.Action {
	case NeedKey:
		return false, u.observeKey(ctx)
	case NeedClaim:
		return false, u.claim(ctx)
	case NeedHead:
		return false, u.look(ctx)
	case NeedHash:
		return false, u.compareWithRecord(ctx)
	case NeedCompare:
		return false, u.compareWithObject(ctx, step.Proof)
	case NeedObjectHash:
		return false, u.compareObjectWithRecord(ctx)
	case NeedOriginal:
		return false, u.findOriginal(ctx, step.Base)
	case NeedSibling:
		return false, u.findSibling(ctx)
	case NeedFormerNames:
		return false, u.checkFormerNames(ctx)
	case NeedBackup:
		return false, u.r.findBackup(ctx, &u.facts)
	case NeedAdmission:
		return false, u.askForAdmission()
	case NeedObstacleSource, NeedObstacleHead, RequestWay, ClearFolder, Blocked:
		return false, u.takeObstacleStep(ctx, step)
	case SetAside:
		return false, u.setAside(ctx, step)
	case Upload, Copy, HardLink:
		return u.send(ctx, step)
	case Wait:
		return true, u.wait(ctx, step)
	case Skip:
		u.recordUnchanged(step)
	case Adopt:
		u.recordObject(*u.facts.Object.AsRecord)
	case Acknowledge:
		u.recordOwnWrite(step)
		u.noteLacking()
	case Conflict:
		return true, u.conflict(step)
	case Hold:
		return true, step.Err
	case Keep:
	case Ignore, Retain, Retire, Forget, Delete:
		return true, fmt.Errorf("%s is no step for a path that is present", step.Action)
	}
	return true, nil
}

func (u *update) wait(ctx context.Context, step Step) error {
	if step.Reason == ReasonTooYoung {
		return u.r.abandonUpload(ctx, u.task.Path) // it was of an older version
	}
	return nil
}

func (u *update) conflict(step Step) error {
	if err := u.r.dispute(&u.facts); err != nil {
		return err
	}
	return step.Err
}

func (u *update) setAside(ctx context.Context, step Step) error {
	if err := u.r.setAside(ctx, &u.facts, step); err != nil {
		return err
	}
	u.facts.Object = ObjectFacts{Look: Missing}
	u.result.SetAside = true
	return nil
}

// checkpointIsUseless is false where a later try can resume the upload.
func (u *update) checkpointIsUseless(ctx context.Context, err error) bool {
	switch {
	case u.write.Checkpoint == nil:
		return false
	case err == nil:
		return u.result.Step.Action != Wait
	case errors.Is(err, transfer.ErrUploadLost), errors.Is(err, store.ErrNoRoom):
		return ctx.Err() == nil
	}
	return errors.Is(err, entry.ErrChanged) || errors.Is(err, ErrConflict) || errors.Is(err, transfer.ErrDamaged)
}

func (u *update) recordUnchanged(step Step) {
	if step.Reason == ReasonNoObject {
		u.result.Record = &entry.Record{Entry: u.content.Entry, Uploaded: time.Now()}
		return
	}
	record := *u.facts.Evidence.Record
	if head := u.facts.Object.Head; head != nil {
		u.describe(&record, head)
	}
	u.record(record)
	if step.Reason == ReasonRecorded {
		u.result.Record.Recheck = entry.NoRecheck // the record was made on a stat that could be trusted
	}
}

func (u *update) recordOwnWrite(step Step) {
	if step.Reason == ReasonReplyLost {
		u.flight.Advance(u.content.Size, true)
		u.recordObject(*u.facts.Object.AsRecord)
		return
	}
	u.recordWrite(transfer.Completed(u.write.Checkpoint, store.Written{Ref: u.facts.Object.Head.Ref()}))
	u.write.Checkpoint = nil // the record's commit drops it
}

func (u *update) recordWrite(written transfer.Result) {
	record := entry.Record{Checksum: written.Checksum, PartSize: written.PartSize, Parts: written.Digests}
	record.SetRef(written.Ref)
	u.recordObject(record)
	u.result.Dropped = written.Dropped
	u.result.XattrsLost = written.XattrsLost || u.write.Target.Meta.XattrsLost()
}

func (u *update) recordObject(object entry.Record) {
	object.Uploaded = time.Now()
	u.record(object)
}

// record completes a record that so far describes only the object.
func (u *update) record(record entry.Record) {
	record.Entry = u.content.Entry
	record.Key = u.facts.Key.Name
	record.Gone = time.Time{}
	record.Confirmed = false
	record.Announced = false
	record.Inherited = false
	record.Spacing = NextSpacing(&u.facts, &u.r.Policy)
	record.Recheck = entry.NoRecheck
	if u.write.Input.NeedsRecheck() {
		record.Recheck = entry.RecheckSource
	}
	u.result.Record = &record
	u.result.MovedOn = u.write.Input.HasMovedOn()
}

// finish does what must follow a new record before it is committed.
func (u *update) finish(ctx context.Context) error {
	record := u.result.Record
	if !record.HasObject() {
		return nil
	}
	if u.content.Kind == entry.Link {
		target := make([]byte, u.content.Size)
		if err := u.content.ReadAt(ctx, target, 0); err != nil {
			return err
		}
		record.Target = string(target)
	}
	// The run that wrote it may have ended before its name was durable.
	if folders := u.r.Destination.Folders(); folders != nil && u.facts.Object.Look == Found {
		folders.SyncAtFlush(record.Key)
	}
	if err := u.takeOver(ctx); err != nil {
		return err
	}
	return u.supersedeFormer(ctx)
}

// takeOver voids the record of the path that had the key before, and gives the key its new spelling.
func (u *update) takeOver(ctx context.Context) error {
	before := u.facts.Evidence.Record
	if before == nil || before.Path == u.task.Path {
		return nil
	}
	u.result.Displaced = before.Path
	record := u.result.Record
	folders := u.r.Destination.Folders()
	if folders == nil || before.Key == record.Key {
		return nil
	}
	respelled, err := folders.Respell(ctx, record.Key)
	record.SetRef(respelled)
	return err
}
