package reconcile

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/identity"
	"sync-agent/syncer/store"
	"sync-agent/syncer/transfer"
)

const (
	// maxWrites ends the work on a key that is never as it was found. Guesses at an ETag come on top.
	maxWrites = 5
	// maxMarks is how many writes in a row can be cut short before the first is forgotten.
	maxMarks = 8
)

// send makes one write. If it fails in a way that teaches something, that goes into the facts.
func (u *update) send(ctx context.Context, step Step) (done bool, err error) {
	u.write.Target.Condition = step.Condition
	if err := u.completeMeta(ctx, step); err != nil {
		return true, err
	}
	u.writes++
	u.announced = nil
	written, err := u.move(ctx, step)
	u.facts.Evidence.Upload = u.write.Checkpoint
	if errors.Is(err, store.ErrNotLinked) {
		u.writes-- // the key was not touched, and the search for a sibling has its own limit
		u.rejectSibling(err)
		return false, nil
	}
	if u.announced != nil && mayHaveLanded(err) {
		u.result.Intent = u.announced
		u.facts.Tries.MayHaveLanded = true
		u.facts.Evidence.Intent = u.announced
	}
	if err == nil {
		u.recordWrite(written)
		if written.Copied {
			u.result.Step.Action = Copy // also if it was copied part by part
		}
		return true, nil
	}
	var worthAnotherTry bool
	if step.Action == Copy {
		worthAnotherTry = u.learnFromCopy(ctx, written, err)
	} else {
		worthAnotherTry = u.learnFromUpload(step.Condition, err)
	}
	if worthAnotherTry && u.writes < maxWrites+min(len(u.facts.Tries.Refuted), maxMarks) {
		return false, nil
	}
	if errors.Is(err, store.ErrPrecondition) && step.Condition.IfAbsent {
		// Each look has found nothing there.
		err = entry.WithCure(err, "a folder of this name may be in the way at the destination; remove it there")
	}
	return true, err
}

func (u *update) move(ctx context.Context, step Step) (result transfer.Result, err error) {
	if step.Action == Copy {
		return u.r.Mover.Copy(ctx, &u.write, u.original)
	}
	if step.Action == HardLink {
		return u.r.Mover.HardLink(ctx, &u.write, &u.facts.Links.Sibling.Record)
	}
	if u.facts.Source.InParts {
		u.write.Bases, err = u.earlierVersions(step.Base)
		if err != nil {
			return transfer.Result{}, err
		}
	}
	return u.r.Mover.Upload(ctx, &u.write)
}

// mayHaveLanded is false only where the server has said that it wrote nothing.
func mayHaveLanded(err error) bool {
	refusedAtOnce := errors.Is(err, store.ErrPrecondition) && !errors.Is(err, store.ErrRepeated)
	return !refusedAtOnce && !errors.Is(err, store.ErrDenied)
}

// learnFromCopy takes a refused copy for no failure: the bytes are then sent.
func (u *update) learnFromCopy(ctx context.Context, written transfer.Result, err error) (worthAnotherTry bool) {
	u.facts.Tries.CopyFailed = true
	if u.facts.Links.Sibling != nil && errors.Is(err, store.ErrDenied) {
		u.r.shared.linkGroups.markUnshareable(u.siblings.group)
	}
	if errors.Is(err, store.ErrOriginalChanged) {
		u.facts.Tries.BadCopy = written.ETag
	}
	return u.announced != nil && transfer.ConcernsOneRequest(ctx, err)
}

func (u *update) learnFromUpload(condition store.Condition, err error) (worthAnotherTry bool) {
	tries := &u.facts.Tries
	switch {
	case errors.Is(err, store.ErrPrecondition):
		tries.Refused = true
		tries.BadCopy = ""
		if condition.IfAbsent {
			tries.RefusedCreates++
		}
		if errors.Is(err, store.ErrRepeated) {
			tries.Refuted = nil // the first try may have changed the object
		} else if condition.IfETag != "" {
			tries.Refuted = append(tries.Refuted, condition.IfETag)
		}
	case errors.Is(err, transfer.ErrUploadLost) && !u.write.Restart:
		u.write.Restart = true // once: sending a large file a third time would not help
	case errors.Is(err, store.ErrDenied) && condition.IfETag != "" && u.facts.Object.Look != Found:
		tries.IfMatchDenied = true
		u.r.Denials.Add(events.LookAtObjects)
		return true
	default:
		return false
	}
	u.facts.Object = ObjectFacts{}
	return true
}

// announce comes just before a write. If that lands and is never recorded, its object is
// known by the job's ID in its metadata and by the mark that is noted here: the ETag
// that it should get, or in a directory the file's size and time.
func (u *update) announce(likelyETag string) error {
	mark := likelyETag
	if !u.facts.Destination.KeepsMetadata {
		meta := u.write.Target.Meta
		if _, stated := meta.ModTime(); !stated && !u.content.Path.IsDir() {
			meta.SetModTime(entry.TimeOf(time.Now()))
		}
		mark = identity.FileMark(u.content.Size, meta)
	}
	u.announced = withMark(u.facts.Evidence.Intent, u.facts.Key.Name, mark)
	if !u.needsIntent() {
		return nil
	}
	return u.r.Index.Intend(u.task.ID, *u.announced)
}

// needsIntent spares a first sync a commit for each plain file. After a kill, possibleWrite stands in for the note.
func (u *update) needsIntent() bool {
	isNewFile := u.content.Kind == entry.File && u.former == nil && u.facts.Evidence.Record == nil && u.original == nil
	cannotLook := u.r.Denials.Has(events.ListDestination) || u.r.Denials.Has(events.LookAtObjects)
	return !isNewFile || u.r.Policy.Mirror || cannotLook
}

// withMark returns a new intent, with the newest mark first.
func withMark(earlier *entry.Intent, key entry.Key, mark string) *entry.Intent {
	intent := &entry.Intent{Key: key}
	if earlier != nil {
		intent.Marks = earlier.Marks
	}
	isOneWord := mark != "" && !strings.ContainsAny(mark, " \t\r\n")
	if isOneWord && !slices.Contains(intent.Marks, mark) {
		intent.Marks = slices.Concat([]string{mark}, intent.Marks[:min(len(intent.Marks), maxMarks-1)])
	}
	return intent
}
