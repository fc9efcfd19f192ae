package reconcile

import (
	"slices"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/identity"
)

// decideRemoval is for a recorded object that the source no longer needs at its key.
//
// Bytes are deleted in three cases only: the guard has released a mirror's deletion, the
// same file is stored under another key, or an exact restore has found them in the bucket.
func decideRemoval(f *Facts, p *Policy, now time.Time) Step {
	record := f.Evidence.Record
	if !record.HasObject() {
		return retain(p)
	}
	if p.Overwrite == Exact {
		return decideExtra(f)
	}
	mustGo := f.Source.Presence != Left && p.Overwrite != Never
	released := p.Mirror && f.Deletion.Released && record.IsGone()
	switch {
	case !mustGo && !released:
		return decideRetention(f, p)
	case p.reversalOf(f) != nil:
		return Step{Action: Forget, Reason: ReasonReverse}
	}
	if step, decided := decideFolderInTheWay(f, p, now); decided {
		return step
	}

	switch f.Key.Use {
	case KeyUnnamed, KeyUnclaimed:
		return Step{Action: NeedClaim}
	case KeyBusy:
		return waitForKey(now)
	case KeyTaken:
		if step, decided := decideSharedKey(f); decided {
			return step
		}
	case KeyClaimed, KeyNotNeeded:
	}
	if step, decided := decideOwnership(f); decided {
		return step
	}

	switch {
	case released && p.Sharded && f.Key.Folding.Any():
		return conflict("the destination takes several spellings for one name, so this object may be that of a live file in another shard",
			"run the job with --shards 1")
	case released:
		return Step{Action: Delete, Reason: ReasonMirrored}
	case f.Source.Presence == Rekeyed:
		return Step{Action: Delete, Reason: ReasonRekeyed}
	case record.Size == 0 && (record.Path.IsDir() || f.Source.Presence == Retyped):
		return Step{Action: Delete, Reason: ReasonRetyped}
	case f.Tries.MoveFailed && f.Source.Presence == InTheWay:
		return retain(p) // the path that needs its place fails
	case f.Tries.MoveFailed:
		return Step{Action: Retire, Reason: ReasonDeletionWaits}
	case f.Source.Presence == InTheWay:
		return Step{Action: SetAside, Reason: ReasonInTheWay}
	}
	// The file may only have been moved, and not be stored under its new name yet.
	return Step{Action: SetAside, Reason: ReasonRetyped}
}

// decideSharedKey is for a key that other records have too, as interrupted work can leave it. It decides
// nothing if the object is this record's alone. Were each to leave it to the others, it would stay for good.
func decideSharedKey(f *Facts) (step Step, decided bool) {
	if f.Object.Look == NotLooked {
		return Step{Action: NeedHead}, true
	}
	record := f.Evidence.Record
	mayHaveObject := func(r *entry.Record) bool {
		return f.Object.Head == nil || identity.IsRecorded(&f.Object.Head.Object, r)
	}
	isAnothers := slices.ContainsFunc(f.Key.Holders, func(holder entry.Record) bool {
		return mayHaveObject(&holder) && holder.Outlasts(record.Gone)
	})
	return Step{Action: Forget, Reason: ReasonKeyPassedOn}, isAnothers || !mayHaveObject(record)
}

// decideRetention keeps the record of an object that stays, unless a listing has contradicted it.
func decideRetention(f *Facts, p *Policy) Step {
	if f.Evidence.Record.Recheck == entry.RecheckObject {
		if step, decided := decideOwnership(f); decided {
			return step
		}
	}
	return retain(p)
}

// decideExcluded leaves the path alone, but gives up a record whose object an audit has missed, as after a prune.
func decideExcluded(f *Facts) Step {
	record := f.Evidence.Record
	isInDoubt := record.HasObject() && record.Recheck == entry.RecheckObject
	switch {
	case isInDoubt && f.Object.Look == NotLooked:
		return Step{Action: NeedHead}
	case isInDoubt && f.Object.Look == Missing:
		return Step{Action: Forget, Reason: ReasonObjectMissing}
	}
	return Step{Action: Ignore, Reason: ReasonExcluded}
}

func retain(p *Policy) Step {
	if p.Mirror {
		return Step{Action: Retain, Reason: ReasonDeletionWaits}
	}
	return Step{Action: Retain, Reason: ReasonDeletesKeep}
}

// decideOwnership decides nothing for an object that is this job's. Where the job may not look, the record is believed.
func decideOwnership(f *Facts) (step Step, decided bool) {
	switch f.Object.Look {
	case NotLooked:
		return Step{Action: NeedHead}, !isListedAsOurs(f)
	case Missing:
		return Step{Action: Forget, Reason: ReasonObjectMissing}, true
	case Denied:
		return Step{Action: Forget, Reason: ReasonOtherJobs}, f.Evidence.Record.Owner != ""
	case Found:
	}
	switch f.whose(f.Object.Head) {
	case identity.Ours:
		return Step{}, false
	case identity.OtherJob:
		return Step{Action: Forget, Reason: ReasonOtherJobs}, true
	case identity.Foreign, identity.Altered:
	}
	return Step{Action: Forget, Reason: ReasonObjectReplaced}, true
}

// An object that a job has written is dated at most this long before and after its record.
const (
	longestWrite = time.Minute
	datingError  = 2 * time.Second // a record's time and a server's Date have whole seconds
)

// isListedAsOurs reports whether a listing is evidence enough. It does not say who wrote an object, so the dates must.
// An older object was adopted, perhaps without a look. A younger one may be another job's, with the same bytes.
func isListedAsOurs(f *Facts) bool {
	listed := f.Deletion.Listed
	record := f.Evidence.Record
	if !identity.IsRecorded(listed, record) || f.Job.MayBeAnothers(record) || record.Key.Reserved() {
		return false
	}
	afterRecord := listed.Modified.Sub(record.Uploaded)
	return afterRecord > -longestWrite && afterRecord < datingError
}
