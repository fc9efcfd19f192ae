package reconcile

import (
	"context"
	"errors"
	"maps"

	"sync-agent/state/entry"
	"sync-agent/syncer/events"
	"sync-agent/syncer/identity"
	"sync-agent/syncer/store"
)

// A write replaces all of an object's metadata. So one that only changes a file's attributes or
// name first takes over what its predecessor had: another tool's headers, tags, a storage class.

// completeMeta gives the write's target all that its object is to have.
func (u *update) completeMeta(ctx context.Context, step Step) error {
	if !u.facts.Destination.KeepsMetadata {
		return nil
	}
	meta := &u.write.Target.Meta
	err := meta.LoadTags(ctx)
	if errors.Is(err, store.ErrNotFound) {
		return entry.ErrChanged
	}
	if err != nil {
		return err
	}
	if u.copiesOtherHeaders() {
		u.write.Target.HeaderChange = store.OtherHeaders
	}
	predecessor, head, err := u.findPredecessor(ctx, step)
	if head == nil || err != nil {
		return err
	}
	earlier := head.Meta
	err = earlier.LoadTags(ctx)
	if err != nil && !errors.Is(err, store.ErrNotFound) { // the write's condition deals with that
		return err
	}
	path := u.content.Path
	keepsType := !u.content.Remote() && !path.IsDir() && store.TypeByName(predecessor.Path) == store.TypeByName(path)
	meta.User = maps.Clone(meta.User) // the facts' stay as the source has them
	meta.Inherit(&earlier, keepsType)
	if !meta.Fits(u.r.Destination.Limits().MetadataBytes) && !u.content.Remote() {
		delete(meta.User, store.MetaHome)
	}
	u.write.KeepsMD5 = earlier.MD5() != nil && !u.content.Remote()

	target := &u.write.Target
	isReplaced := head.Key == target.Key
	target.HeaderChange = max(target.HeaderChange, meta.ChangeFrom(earlier, isReplaced))
	if isReplaced && !u.facts.Source.InParts && entry.SameETag(target.IfETag, head.ETag) {
		target.JustSeen = true
	}
	target.OriginalJustSeen = predecessor == u.original && !u.facts.Source.InParts
	return nil
}

// copiesOtherHeaders reports whether the server would copy an object to which the rules give other headers than to this one.
func (u *update) copiesOtherHeaders() bool {
	rules := u.r.Policy.Headers
	stamp := u.write.Target.Meta.User[store.MetaGiven]
	if u.original == nil {
		return stamp != "" // the source's own object has got nothing from them
	}
	return u.original.Key != u.facts.Key.Name && rules.For(&u.original.Entry).Stamp() != stamp
}

// findPredecessor looks at the object that has had the content's bytes until now. The head is nil if there is none.
func (u *update) findPredecessor(ctx context.Context, step Step) (*entry.Record, *store.Head, error) {
	if base := step.Base; base != nil && base.Size == u.content.Size {
		head, err := u.headIfSameBytes(ctx, base)
		if head != nil || err != nil {
			return base, head, err
		}
	}
	renamed, err := u.formerName(ctx)
	if renamed == nil || err != nil {
		return nil, nil, err
	}
	head, err := u.headOfRecorded(ctx, renamed)
	return renamed, head, err
}

// headIfSameBytes is for the object that the write replaces. Other bytes make a new object, which inherits nothing.
func (u *update) headIfSameBytes(ctx context.Context, base *entry.Record) (*store.Head, error) {
	f := &u.facts
	isAdopted := base == f.Object.AsRecord
	switch {
	case isAdopted:
		return f.Object.Head, nil
	case u.content.Remote() && u.result.Step.Reason != ReasonHeaders:
		return nil, nil // what the source's object has lost, its copy loses
	case u.original == base:
		return u.headOfRecorded(ctx, base)
	case !f.Source.InParts:
		likeness, err := u.likeRecord(ctx, base)
		if likeness == identity.Different || err != nil {
			return nil, err
		}
		return u.headOfRecorded(ctx, base)
	}
	// For a large file, a look costs less than a comparison.
	head, err := u.headOfRecorded(ctx, base)
	if head == nil || !head.Meta.HasLegacy(u.content.Path) {
		return nil, err
	}
	likeness, err := u.likeRecord(ctx, base)
	if likeness == identity.Different || err != nil {
		return nil, err
	}
	return head, nil
}

// formerName is the record of the file under a name that it no longer has, or nil.
func (u *update) formerName(ctx context.Context) (*entry.Record, error) {
	if u.content.Remote() || u.content.Path.IsDir() {
		return nil, nil
	}
	if u.original != nil && u.facts.Links.Sibling == nil {
		return u.original, nil
	}
	record, err := u.renamedFrom()
	if record == nil || record.ModTime != u.content.ModTime || !u.hasLeft(ctx, record) {
		return nil, err
	}
	return record, nil
}

// hasLeft tells a rename from a new hard link.
func (u *update) hasLeft(ctx context.Context, record *entry.Record) bool {
	same, _ := u.isSameFileAs(ctx, record.Path) // what cannot be opened is not this file
	return !same && record.Kind == u.content.Kind
}

// headOfRecorded is nil unless the record's very object is there, and may be looked at.
func (u *update) headOfRecorded(ctx context.Context, record *entry.Record) (head *store.Head, err error) {
	if record.Key == u.facts.Key.Name && u.facts.Object.Look != NotLooked {
		head = u.facts.Object.Head
	} else if record.HasObject() && !u.r.Denials.Has(events.LookAtObjects) {
		head, err = u.r.headIfVisible(ctx, record.Key)
	}
	if head == nil || !identity.IsRecorded(&head.Object, record) {
		return nil, err
	}
	return head, nil
}

// noteLacking is for a write whose reply was lost, and with it the store's word on what the object lacks.
func (u *update) noteLacking() {
	head := u.facts.Object.Head
	if head == nil || !u.facts.Destination.KeepsMetadata || u.content.Path.IsDir() {
		return
	}
	wanted := u.write.Target.Meta
	wanted.Lose(head.Meta.Lacks(wanted)...)
	u.result.Dropped = wanted.Lost
}
