package reconcile

import (
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/identity"
	"sync-agent/syncer/store"
)

// decideOverObject is for a key at which a look has found an object.
func decideOverObject(f *Facts, p *Policy, head *store.Head) Step {
	upload := f.Evidence.Upload
	fromUpload := identity.CameFromUpload(head, upload)
	if fromUpload && upload.IsOf(f.Key.Name, &f.Source.Entry) && upload.HasAllParts() {
		return Step{Action: Acknowledge, Reason: ReasonUploadCompleted}
	}
	if identity.IsRecorded(&head.Object, f.Evidence.Record) && !fromUpload {
		if !attrsOutdated(f, head) {
			if step, decided := decideUnchanged(f, p); decided {
				return step
			}
		}
		if !isProtected(f, p, head) {
			return replaceRecorded(f, p, head.ETag)
		}
	}
	switch f.Bytes.SourceAndObject {
	case identity.NotCompared:
		return Step{Action: NeedCompare, Proof: weakestProof(f, p, head)}
	case identity.Identical:
		return decideOverSameBytes(f, p, head)
	case identity.Unproven, identity.Different:
	}
	return decideOverOtherBytes(f, p, head)
}

// weakestProof is the least that may show an object to have the source's bytes.
func weakestProof(f *Facts, p *Policy, head *store.Head) identity.Proof {
	interrupted := f.Evidence.Intent != nil
	switch {
	case f.Evidence.Record != nil && !interrupted:
		return identity.ByChecksum // the recorded object has been replaced, and its metadata may have stayed
	case p.Adopt == AdoptBySize && !interrupted && f.whose(head) != identity.Ours:
		return identity.BySize
	}
	return identity.ByMetadata
}

// decideOverSameBytes is for an object that has the source's bytes. At most its attributes are wrong.
func decideOverSameBytes(f *Facts, p *Policy, head *store.Head) Step {
	owner := f.whose(head)
	outdated := attrsOutdated(f, head)
	adopt := Step{Action: Adopt, Reason: ReasonAlreadyThere}
	switch {
	case f.Tries.MayHaveLanded && (owner == identity.Ours || f.Source.Remote) && head.Meta.SameAttrs(f.Source.Meta):
		return Step{Action: Acknowledge, Reason: ReasonReplyLost}
	case p.Overwrite == Never, !outdated && !p.Resend:
		return adopt
	case !isProtected(f, p, head):
		return write(f, p, ReasonAttributes, head.ETag, f.Object.AsRecord)
	case outdated && p.reversalOf(f) != nil:
		return Step{Action: Keep, Reason: ReasonReverse}
	case outdated && head.Meta.Attrs() != f.Source.Meta.Attrs():
		return otherJobConflict(head, "the same bytes with another mode, owner or ACL")
	}
	// Two servers that have the same file seldom have the same time for it.
	return adopt
}

// decideOverOtherBytes is for an object that is not known to have the source's bytes.
func decideOverOtherBytes(f *Facts, p *Policy, head *store.Head) Step {
	modified := modifiedOr(head, head.Modified)
	if reason, kept := policyKeeps(f, p, modified, head.Size); kept {
		return Step{Action: Keep, Reason: reason}
	}
	if reversal := p.reversalOf(f); reversal != nil {
		return reverseConflict(reversal)
	}
	if isProtected(f, p, head) {
		return otherJobConflict(head, "other bytes")
	}
	if p.Overwrite != Always && wouldEmptyMarker(f, head) {
		return markerBytesConflict(head)
	}
	if p.Overwrite == Safe && !p.Repair {
		if step, decided := decideSafely(f, head, modified); decided {
			return step
		}
	}
	if p.Overwrite == Exact {
		if step, decided := decideDisplacement(f); decided {
			return step
		}
		return write(f, p, ReasonDiffers, head.ETag, nil)
	}
	return replace(f, p, ReasonDiffers, head.ETag, nil)
}

// wouldEmptyMarker is true of another tool's bytes at a folder's key. The folder is no later version of them, however new it is.
func wouldEmptyMarker(f *Facts, head *store.Head) bool {
	holdsBytes := entry.Path(head.Key).IsDir() && head.Size > 0 && !f.Destination.Hierarchical
	return holdsBytes && f.Source.Entry.Size == 0 && f.whose(head) != identity.Ours
}

// decideSafely is for bytes that no other job wrote. It decides nothing where overwrite: safe lets them be replaced.
func decideSafely(f *Facts, head *store.Head, modified time.Time) (step Step, decided bool) {
	switch f.whose(head) {
	case identity.Ours:
		return Step{}, false
	case identity.Altered:
		return alteredConflict(), true
	case identity.Foreign, identity.OtherJob:
	}
	record := f.Evidence.Record
	if record != nil && !f.Destination.KeepsMetadata {
		// Nothing says who wrote a file, but its bytes tell an edit from a chmod.
		switch f.Bytes.ObjectAndRecord {
		case identity.NotCompared:
			return Step{Action: NeedObjectHash}, true
		case identity.Identical:
			return Step{}, false
		case identity.Different:
			return alteredConflict(), true
		case identity.Unproven:
		}
	}
	return newerConflict(modified), modified.After(f.Source.Modified)
}

// isProtected reports whether overwrite: safe forbids any change to the object: it is
// another job's, or the source of a job that this one reverses.
func isProtected(f *Facts, p *Policy, head *store.Head) bool {
	if p.reversalOf(f) != nil {
		return true
	}
	// Jobs may share a folder, and its marker has no bytes to lose.
	return p.Overwrite == Safe && f.whose(head) == identity.OtherJob && !isMarker(head)
}

// policyKeeps reports whether overwrite: never or newer leaves an object of that age and size alone.
func policyKeeps(f *Facts, p *Policy, modified time.Time, size int64) (Reason, bool) {
	source := &f.Source
	if p.Overwrite == Newer && !source.Entry.Path.IsDir() {
		looksTheSame := source.Modified.Equal(modified) && source.Entry.Size == size
		return ReasonNotNewer, source.Modified.Before(modified) || looksTheSame
	}
	return ReasonNever, p.Overwrite == Never
}

// attrsOutdated is never true of another tool's file: what has no mode says
// nothing wrong, and is adopted as it is. A marker is there only for its attributes.
func attrsOutdated(f *Facts, head *store.Head) bool {
	if f.Object.Look == Denied || f.Source.Meta.Attrs().Mode == 0 {
		return false
	}
	if f.Source.Entry.Path.IsDir() && f.Destination.Hierarchical {
		return head.Meta.Attrs() != f.Source.Meta.Attrs() // its time is set last
	}
	statesAny := head.Meta.Attrs().Mode != 0 || f.Source.Entry.Path.IsDir()
	return statesAny && !head.Meta.SameAttrs(f.Source.Meta)
}

// modifiedOr is the time that the object states for its file, if it does.
func modifiedOr(head *store.Head, otherwise time.Time) time.Time {
	if stated, ok := head.Meta.ModTime(); ok {
		return stated.Std()
	}
	return otherwise
}

func isMarker(head *store.Head) bool { return entry.Path(head.Key).IsDir() && head.Size <= 0 }
