package reconcile

import (
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/identity"
	"sync-agent/syncer/store"
)

// decideWrite is for a path that the source has.
func decideWrite(f *Facts, p *Policy, now time.Time) Step {
	switch f.Key.Use {
	case KeyNotNeeded:
		return Step{Action: Skip, Reason: ReasonNoObject}
	case KeyUnclaimed:
		return Step{Action: NeedClaim}
	case KeyBusy:
		return waitForKey(now)
	case KeyTaken:
		return keyTaken(f)
	case KeyUnnamed, KeyClaimed:
	}
	if f.Tries.BadCopy != "" {
		return write(f, p, ReasonBadCopy, f.Tries.BadCopy, nil)
	}
	if onlyFolderTimeMoved(f, p) {
		return Step{Action: Skip, Reason: ReasonFolderTime}
	}
	if step, decided := decideSibling(f, p, now); decided {
		return step
	}
	next := decideHeaders(f, p, decideRelinking(f, p, decideContent(f, p)))
	return decideOverwrite(f, p, now, next)
}

// onlyFolderTimeMoved is for a folder's marker, which has no time and so needs not even a look.
func onlyFolderTimeMoved(f *Facts, p *Policy) bool {
	source := &f.Source.Entry
	record := f.Evidence.Record
	if record == nil || !source.Path.IsDir() || f.Destination.Hierarchical || f.Source.Remote {
		return false
	}
	atRecordedTime := *source
	atRecordedTime.ModTime = record.ModTime
	isTrusted := record.Path == source.Path && f.Evidence.Intent == nil && !p.Resend
	return isTrusted && record.ModTime != source.ModTime && record.Covers(&atRecordedTime)
}

// decideContent goes by the path's bytes and attributes.
func decideContent(f *Facts, p *Policy) Step {
	switch f.Object.Look {
	case Missing:
		return create(f, p)
	case Found:
		return decideOverObject(f, p, f.Object.Head)
	case Denied:
		return decideUnseen(f, p)
	case NotLooked:
	}
	// The record is trusted first. If it is wrong, the write's condition fails and the key is looked at.
	switch {
	case mustLook(f, p):
		return Step{Action: NeedHead}
	case f.Evidence.Record == nil:
		return create(f, p)
	}
	return decideOverRecord(f, p)
}

// mustLook reports whether the key needs a look before anything is written.
func mustLook(f *Facts, p *Policy) bool {
	record := f.Evidence.Record
	switch {
	case f.Tries.Refused, p.Repair:
		return true
	case f.Evidence.Intent != nil, f.Evidence.Upload != nil:
		return true // a write of this job's may have landed
	case f.Evidence.Disputed != "", mayNeedRelinking(f):
		return true
	case p.Overwrite == Always && f.Destination.Hierarchical:
		return true // no condition would show that a thing of another type is there
	case record != nil:
		return !recordSuffices(f, p, record)
	case f.Listed != nil, f.Source.InParts:
		return true // one request may spare many
	}
	keepsSome := p.Overwrite == Never || p.Overwrite == Newer
	return keepsSome && !f.Destination.Conditional
}

// recordSuffices reports whether the record says all that must be known to replace its object.
func recordSuffices(f *Facts, p *Policy, record *entry.Record) bool {
	source := &f.Source.Entry
	switch {
	case record.Recheck == entry.RecheckObject, record.Recheck == entry.RecheckHeaders, p.reversalOf(f) != nil:
		return false
	case record.Inherited && f.Source.Meta.User[store.MetaGiven] != "":
		return false // the machine that wrote its object may have had other rules
	case f.Destination.KeepsMetadata && f.Job.MayBeAnothers(record):
		return false
	case record.Path != source.Path:
		return false
	case p.Catalog && record.Announced && !source.Path.IsDir() && !isBack(record, p):
		return false // a prune may have removed the deleted file's object, and no write would find that out
	case source.Path.IsDir():
		return !f.Destination.Hierarchical // there, a folder may have gone with its last file
	}
	return record.Kind == source.Kind
}

// decideOverRecord is for a key that is taken to hold the recorded object.
func decideOverRecord(f *Facts, p *Policy) Step {
	if step, decided := decideUnchanged(f, p); decided {
		return step
	}
	return replaceRecorded(f, p, f.Evidence.Record.DestETag)
}

// decideUnchanged skips a file that has the recorded bytes and attributes.
func decideUnchanged(f *Facts, p *Policy) (step Step, decided bool) {
	record := f.Evidence.Record
	source := &f.Source.Entry
	switch {
	case p.Resend, record.MetaSum != source.MetaSum, isBack(record, p):
		return Step{}, false
	case record.SameVersion(source) && record.Recheck == entry.NoRecheck:
		return Step{Action: Skip, Reason: ReasonRecorded}, true
	case record.Attrs != source.Attrs:
		return Step{}, false
	case record.ModTime != source.ModTime && !source.Path.IsDir() && !f.Source.Remote:
		return Step{}, false
	case f.Bytes.SourceAndRecord == identity.NotCompared:
		return Step{Action: NeedHash, Reason: ReasonChanged}, true
	}
	return Step{Action: Skip, Reason: ReasonSameBytes}, f.Bytes.SourceAndRecord == identity.Identical
}

// isBack is true of a file that the catalog calls deleted. Its object must show that it is
// not the one that left, or a catalog that lacks its latest segment would hide it.
func isBack(record *entry.Record, p *Policy) bool {
	replacesOwn := p.Overwrite == Safe || p.Overwrite == Always
	return p.Catalog && record.Announced && !record.Path.IsDir() && record.Owner == "" && replacesOwn
}

// replaceRecorded writes a newer version over this job's own object.
func replaceRecorded(f *Facts, p *Policy, etag string) Step {
	record := f.Evidence.Record
	modified := record.ModTime.Std()
	if head := f.Object.Head; head != nil {
		modified = modifiedOr(head, modified)
	}
	if reason, kept := policyKeeps(f, p, modified, record.Size); kept {
		return Step{Action: Keep, Reason: reason}
	}
	// The source may be a restore of an earlier backup.
	if record.Inherited && p.Overwrite == Safe && !record.Path.IsDir() && f.Source.Modified.Before(record.ModTime.Std()) {
		return olderConflict(record)
	}
	return replace(f, p, ReasonChanged, etag, record)
}

// create writes to a key that is taken to be empty.
func create(f *Facts, p *Policy) Step { return write(f, p, ReasonNew, "", nil) }

// replace writes over the object with that ETag. If that is no earlier version of
// the same file, its bytes are saved first, as for any path that has changed its type.
func replace(f *Facts, p *Policy, reason Reason, etag string, base *entry.Record) Step {
	if holdsOtherFile(f) {
		return Step{Action: SetAside, Reason: ReasonRetyped}
	}
	return write(f, p, reason, etag, base)
}

// holdsOtherFile reports whether the key holds a link where the source has a file or
// the reverse, or the object of another path that had this very key.
func holdsOtherFile(f *Facts) bool {
	source := &f.Source.Entry
	record := f.Evidence.Record
	switch {
	case source.Path.IsDir(), f.Object.Head != nil && f.Object.Head.Size == 0:
		return false
	case record != nil && record.Path != source.Path && record.Key == f.Key.Name:
		return true
	case f.Object.Head == nil, !f.Destination.Hierarchical:
		return false
	}
	wanted := f.Source.Meta.Attrs().Mode & entry.ModeType
	return wanted != 0 && wanted != f.Object.Head.Meta.Attrs().Mode&entry.ModeType
}

// write links to a sibling, or has the server copy the bytes if it has them, and else sends them.
// The ETag is that of the object that it replaces, or empty. The base is that object's record, if it has one.
func write(f *Facts, p *Policy, reason Reason, etag string, base *entry.Record) Step {
	step := Step{Action: Upload, Reason: reason, Condition: condition(f, p, etag), Base: base}
	justSeen := f.Object.Look == Found || f.Object.Look == Missing || f.Key.JustListed && step.Condition.IfAbsent
	step.Condition.JustSeen = step.Condition.IsSet() && justSeen && !f.Source.InParts
	hasSibling := f.Links.Sibling != nil
	if hasSibling && f.Destination.Hierarchical {
		step.Action = HardLink
		return step
	}
	resumes := f.Evidence.Upload != nil && !hasSibling
	if f.Source.Entry.Size == 0 || resumes || f.Tries.CopyFailed {
		return step
	}
	switch f.Bytes.ServerHasThem {
	case entry.Unknown:
		step.Action = NeedOriginal
	case entry.Yes:
		step.Action = Copy
	case entry.No:
	}
	return step
}

// condition makes a write fail if the key is not as the facts say.
func condition(f *Facts, p *Policy, etag string) store.Condition {
	source := &f.Source.Entry
	switch {
	case p.Overwrite == Always:
		return store.Condition{}
	case source.Path.IsDir() && source.Size == 0 && p.Overwrite != Never:
		return store.Condition{} // a marker has no bytes to lose, and to some servers any folder is one that exists
	case f.Tries.RefusedCreates > 1 && f.Object.Look == Missing && f.Destination.KeepsMetadata:
		return store.Condition{} // to Versity Gateway, a key with a delete marker is taken; the look stands in
	case etag == "" && f.Object.Look != Found:
		return store.Condition{IfAbsent: true}
	case f.Object.Look == Denied, f.Tries.IfMatchDenied:
		return store.Condition{} // on AWS, If-Match takes the right to read
	}
	return store.Condition{IfETag: etag}
}
