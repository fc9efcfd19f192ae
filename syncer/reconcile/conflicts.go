package reconcile

import (
	"errors"
	"fmt"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// ErrConflict is in the error for an object that the policy forbids to replace.
var ErrConflict = errors.New("conflict")

const conflictCure = "save the destination's version if you want it, and then delete it there; " +
	"overwrite: always lets the source win, and loses that version"

func conflict(reason Reason, cure string) Step {
	return Step{Action: Conflict, Reason: reason, Err: entry.WithCure(fmt.Errorf("%w: %s", ErrConflict, reason), cure)}
}

func newerConflict(modified time.Time) Step {
	reason := fmt.Sprintf("the destination has a newer object (%s) that this job did not write and cannot match to this file",
		modified.UTC().Format(time.RFC3339))
	return conflict(Reason(reason), conflictCure)
}

func olderConflict(record *entry.Record) Step {
	reason := fmt.Sprintf("it is older than the version (%s) in the catalog that this job was taken up from",
		record.ModTime.Std().UTC().Format(time.RFC3339))
	return conflict(Reason(reason), "if that version is good, restore it; if you went back on purpose, agent confirm-overwrites lets the file replace it")
}

func alteredConflict() Step {
	return conflict("someone has changed it at the destination since this job wrote it", conflictCure)
}

func markerBytesConflict(head *store.Head) Step {
	reason := fmt.Sprintf("the folder's marker at the destination holds data (%d B) that this job did not write", head.Size)
	return conflict(Reason(reason), conflictCure)
}

func otherJobConflict(head *store.Head, difference string) Step {
	id := head.Meta.LastWriter()
	reason := fmt.Sprintf("the destination has %s, from the job with the ID %s", difference, id)
	return conflict(Reason(reason), fmt.Sprintf("give each source a prefix of its own. If this job has taken that one's place, "+
		"set jobId: %s; this file then replaces that job's version, which is lost", id))
}

func reverseConflict(reversal *Reversal) Step {
	reason := "it differs, and this run is the reverse of " + reversal.Job + ", so it adds missing files and changes none"
	cure := "check the order of the source and the destination. overwrite: always rolls the file back, and loses its present version"
	if reversal.StateDir != "" {
		cure += ". If that job has ended for good, run agent forget for it, or remove its state, " + reversal.StateDir
	}
	return conflict(Reason(reason), cure)
}

func unseenConflict(f *Facts) Step {
	const reason = "the destination has an object that this job has no record of writing, and may not look at"
	if f.Evidence.Intent != nil {
		return conflict(reason, "it may be this job's own, from a write that was cut short: run once with credentials that may read, or "+conflictCure)
	}
	return conflict(reason, conflictCure)
}

func keyTaken(f *Facts) Step {
	reason := fmt.Sprintf("its key %s is also that of %s", entry.Printable(string(f.Key.Name)), f.Key.Holders[0].Path)
	return Step{Action: Conflict, Reason: Reason(reason), Err: entry.Refusal(reason, "rename or exclude one of the two")}
}

// blockedBy says why an obstacle has stayed.
func blockedBy(o *Obstacle, f *Facts, p *Policy) Step {
	kind := "object"
	if o.Path.IsDir() {
		kind = "folder"
	}
	why := "this job moves only what it has recorded as its own, is unchanged, and is not excluded"
	cure := "move what is in the way to another name at the destination (deleting it would lose its bytes), or rename or exclude this path"
	switch {
	case o.Request.Failure != nil:
		why = o.Request.Failure.Error()
		cure = entry.CureOf(o.Request.Failure)
	case p.Overwrite == Never:
		why = "overwrite: never moves nothing"
	case !mayMove(f, p):
		why = string(ReasonReverse)
	}
	reason := fmt.Sprintf("the %s %s is in the way at the destination: %s", kind, entry.Printable(string(o.Key)), why)
	return Step{Action: Blocked, Reason: Reason(reason), Err: entry.Refusal(reason, cure)}
}

// blockedByLive is for an obstacle that the source has too.
func blockedByLive(o *Obstacle) Step {
	reason := fmt.Sprintf("the source also has %s, and the destination cannot hold a file and a folder of one name", o.Path)
	cure := "rename or exclude one of the two"
	if !o.Path.IsDir() {
		cure = "delete the destination's copy of " + o.Path.String() + ", which the source still has"
	}
	return Step{Action: Blocked, Reason: Reason(reason), Err: entry.Refusal(reason, cure)}
}
