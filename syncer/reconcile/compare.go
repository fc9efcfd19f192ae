package reconcile

import (
	"context"

	"sync-agent/state/entry"
	"sync-agent/syncer/identity"
	"sync-agent/syncer/store"
)

func (u *update) compareWithRecord(ctx context.Context) (err error) {
	u.facts.Bytes.SourceAndRecord, err = u.likeRecord(ctx, u.facts.Evidence.Record)
	return err
}

// likeRecord compares the source with any record, and fails if it does not hold still for that.
func (u *update) likeRecord(ctx context.Context, record *entry.Record) (identity.Likeness, error) {
	if known := u.facts.Bytes.SourceAndRecord; record == u.facts.Evidence.Record && known != identity.NotCompared {
		return known, nil
	}
	if sibling := u.facts.Links.Sibling; sibling != nil {
		if likeness := identity.CompareRecords(&sibling.Record, record); likeness != identity.Unproven {
			return likeness, nil
		}
	}
	likeness, err := u.r.Comparer.CompareRecord(ctx, u.content, record)
	if err == nil && likeness == identity.Identical {
		err = u.write.Input.Confirm(ctx, record.PartSize, record.Parts)
	}
	if err == nil && record == u.facts.Evidence.Record {
		u.facts.Bytes.SourceAndRecord = likeness
	}
	return likeness, err
}

func (u *update) compareWithObject(ctx context.Context, weakest identity.Proof) error {
	head := u.facts.head()
	if u.facts.Links.Sibling != nil && u.facts.Destination.Hierarchical {
		if err := u.compareWithSibling(ctx, head); err != nil || u.facts.Bytes.SourceAndObject != identity.Unproven {
			return err
		}
	}
	pair := identity.Pair{Content: u.content, Object: head.Object, Head: head, PartSize: u.r.Mover.PartSize(u.content)}
	match, err := u.r.Comparer.Compare(ctx, pair, weakest)
	u.facts.Bytes.SourceAndObject = match.Likeness
	if err != nil || match.Likeness != identity.Identical {
		return err
	}
	record := &entry.Record{
		Entry:    entry.Entry{Path: u.content.Path, Size: u.content.Size},
		Checksum: match.Checksum,
		PartSize: pair.PartSize,
		Parts:    match.Digests,
	}
	u.describe(record, head)
	u.facts.Object.AsRecord = record
	if match.Digests == nil {
		return nil
	}
	return u.write.Input.Confirm(ctx, pair.PartSize, match.Digests)
}

// compareWithSibling lets the sibling's record stand for the source, which then need not be read.
func (u *update) compareWithSibling(ctx context.Context, head *store.Head) (err error) {
	sibling := u.facts.Links.Sibling
	likeness := identity.Identical
	if !sibling.isFile(head) {
		likeness, err = u.r.Comparer.CompareObject(ctx, &head.Object, &sibling.Record)
	}
	u.facts.Bytes.SourceAndObject = likeness
	if err == nil && likeness == identity.Identical {
		record := sibling.Record
		u.describe(&record, head)
		u.facts.Object.AsRecord = &record
	}
	return err
}

// describe points a record at an object that has been looked at, and notes whose that is.
func (u *update) describe(record *entry.Record, head *store.Head) {
	owner := u.facts.whose(head)
	record.SetRef(head.Ref())
	record.Key = u.facts.Key.Name
	record.Owner = ""
	if owner == identity.OtherJob {
		record.Owner = head.Meta.LastWriter()
	}
}

func (u *update) compareObjectWithRecord(ctx context.Context) (err error) {
	f := &u.facts
	f.Bytes.ObjectAndRecord, err = u.r.Comparer.CompareObject(ctx, &f.head().Object, f.Evidence.Record)
	return err
}

// Below this size, sending a file again for its attributes' sake is as cheap as copying it.
const worthCopying = 256 << 10

// findOriginal looks for an object with the content's bytes that the server can copy.
func (u *update) findOriginal(ctx context.Context, base *entry.Record) error {
	u.original = nil
	u.facts.Bytes.ServerHasThem = entry.AnswerOf(u.r.Mover.CanCopy(u.content, nil))
	sibling := u.facts.Links.Sibling
	if sibling != nil && u.facts.Bytes.ServerHasThem == entry.No && u.r.Mover.CanCopy(u.content, &sibling.Record) {
		u.original = &sibling.Record
		u.facts.Bytes.ServerHasThem = entry.Yes
		if sibling.md5 != nil && !u.content.Remote() {
			u.write.Target.Meta.SetMD5(sibling.md5)
		}
		return nil
	}
	if u.content.Remote() {
		u.offerOwnObject(base)
		return nil
	}
	if u.content.Size < worthCopying {
		base = nil
	}
	candidates, err := u.earlierVersions(base)
	if err != nil {
		return err
	}
	for _, candidate := range candidates {
		if !u.r.Mover.CanCopy(u.content, candidate) {
			continue
		}
		likeness, err := u.likeRecord(ctx, candidate)
		if err != nil {
			return err
		}
		if likeness == identity.Identical {
			u.original = candidate
			u.facts.Bytes.ServerHasThem = entry.Yes
			return nil
		}
	}
	return nil
}

// offerOwnObject spares a download where only the headers of a copy are to change.
func (u *update) offerOwnObject(base *entry.Record) {
	bytes := &u.facts.Bytes
	onlyHeaders := u.result.Step.Reason == ReasonHeaders && base != nil
	if onlyHeaders && bytes.ServerHasThem == entry.No && u.r.Mover.CanCopy(u.content, base) {
		u.original = base
		bytes.ServerHasThem = entry.Yes
	}
}

// earlierVersions are the objects that may have all or some of the content's bytes.
func (u *update) earlierVersions(base *entry.Record) ([]*entry.Record, error) {
	var versions []*entry.Record
	if sibling := u.facts.Links.Sibling; sibling != nil {
		versions = append(versions, &sibling.Record)
	}
	if u.r.Policy.Resend {
		return versions, nil
	}
	if base != nil {
		versions = append(versions, base)
	}
	renamedFrom, err := u.renamedFrom()
	if renamedFrom != nil {
		versions = append(versions, renamedFrom)
	}
	return versions, err
}

// findRenamedFrom finds the record of the file under an old name. The inode is only a guess, which digests must confirm.
func (u *update) findRenamedFrom() (*entry.Record, error) {
	content := u.content
	key := u.facts.Key.Name
	own := u.task.Record
	sameFile := own != nil && own.Inode == content.Inode && own.Key == key
	if content.Inode == 0 || u.task.Origin.FirstPass || sameFile {
		return nil, nil
	}
	candidates, err := u.r.Index.ByInode(content.Inode, 16)
	var newest *entry.Record
	for i := range candidates {
		candidate := &candidates[i]
		usable := candidate.Key != key && candidate.Size == content.Size && candidate.Recheck != entry.RecheckObject
		if usable && (newest == nil || candidate.Uploaded.After(newest.Uploaded)) {
			newest = candidate
		}
	}
	return newest, err
}
