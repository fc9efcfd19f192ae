package reconcile

import (
	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// decideHeaders takes the step that a path's bytes and attributes call for. If that leaves an object
// as it is, it has the object written again where it lacks what the rules, or its original, give it.
func decideHeaders(f *Facts, p *Policy, step Step) Step {
	leavesObject := step.Action == Skip || step.Action == Adopt
	if !leavesObject || !f.Destination.KeepsMetadata || f.Source.Entry.Path.IsDir() || p.Overwrite == Never {
		return step
	}
	base := f.Evidence.Record
	if step.Action == Adopt {
		base = f.Object.AsRecord
	}
	if head := f.Object.Head; head != nil {
		if lacksHeaders(f, head, step) && !isProtected(f, p, head) {
			return write(f, p, ReasonHeaders, head.ETag, base)
		}
		return step
	}
	// Credentials that may not look must take it that the rules have changed the object's.
	if f.Object.Look == Denied && base != nil && base.Recheck == entry.RecheckHeaders && base.Owner == "" {
		return write(f, p, ReasonHeaders, base.DestETag, base)
	}
	return step
}

// lacksHeaders holds a recorded object only against the rules. Its server may have been unable to keep the rest.
func lacksHeaders(f *Facts, head *store.Head, step Step) bool {
	wanted := f.Source.Meta
	if head.Meta.User[store.MetaGiven] != wanted.User[store.MetaGiven] {
		return true
	}
	if step.Action != Adopt {
		return false
	}
	if f.Source.IsObject {
		return len(head.Meta.Lacks(wanted)) > 0
	}
	return head.Meta.TagCount < len(wanted.Tags) // a kill came between its write and that of its tags
}
