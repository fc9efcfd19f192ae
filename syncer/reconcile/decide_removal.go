package reconcile

import (
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/identity"
)

// decideRemoval is for a recorded object that the source no longer needs at its key.
func decideRemoval(f *Facts, p *Policy, now time.Time) Step {
	record := f.Evidence.Record
	if !record.HasObject() {
		return retain(p)
	}
	// An object that stands in a live path's way goes at once, like one that is overwritten.
	superseded := f.Source.Presence != Left && p.Overwrite != Never
	due := p.Mirror && f.Deletion.Released && record.IsGone()
	switch {
	case !superseded && !due:
		return decideRetention(f, p)
	case p.reversalOf(f) != nil:
		return Step{Action: Forget, Reason: ReasonReverse}
	}

	switch f.Key.Use {
	case KeyUnnamed, KeyUnclaimed:
		return Step{Action: NeedClaim}
	case KeyBusy:
		return waitForKey(now)
	case KeyTaken:
		return Step{Action: Forget, Reason: ReasonKeyPassedOn}
	case KeyClaimed, KeyNotNeeded:
	}
	if step, notOurs := decideOwnership(f); notOurs {
		return step
	}

	if !superseded {
		return Step{Action: Delete, Reason: ReasonMirrored}
	}
	if f.Source.Presence == Rekeyed {
		return Step{Action: Delete, Reason: ReasonRekeyed} // the same file is stored under its new key
	}
	if record.Size > 0 {
		if step, saves := decideSaving(f, p); saves {
			return step
		}
	}
	return Step{Action: Delete, Reason: ReasonRetyped}
}

// decideRetention keeps the record of an object that stays, unless a listing has contradicted it.
func decideRetention(f *Facts, p *Policy) Step {
	if f.Evidence.Record.Recheck == entry.RecheckObject {
		if step, notOurs := decideOwnership(f); notOurs {
			return step
		}
	}
	return retain(p)
}

func retain(p *Policy) Step {
	if p.Mirror {
		return Step{Action: Retain, Reason: ReasonDeletionWaits}
	}
	return Step{Action: Retain, Reason: ReasonDeletesKeep}
}

// decideOwnership lets go of an object that is not this job's. Where the job may not look, the record is believed.
func decideOwnership(f *Facts) (step Step, notOurs bool) {
	switch f.Object.Look {
	case NotLooked:
		return Step{Action: NeedHead}, true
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

// decideSaving is for a dead file's bytes that are in a live path's way. Only a mirror
// destroys them, and not while the file may be in a folder that cannot be listed.
func decideSaving(f *Facts, p *Policy) (step Step, saves bool) {
	if p.Mirror && f.Deletion.SourceUnlisted == entry.Unknown {
		return Step{Action: NeedListings}, true
	}
	return Step{Action: SetAside, Reason: ReasonRetyped}, !p.Mirror || f.Deletion.SourceUnlisted == entry.Yes
}
