package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/identity"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/syncer/transfer"
)

const (
	// maxCandidates is how many of a file's recorded names are considered as siblings.
	maxCandidates = 8
	maxRejected   = 2 * maxCandidates
	// maxFormerNames is how many names are looked up in the source to spare one transfer.
	maxFormerNames = 64
)

// Sibling is another name of the source's file, whose object has the file's bytes.
type Sibling struct {
	Record entry.Record
	// Inode is that of its file in a directory.
	Inode uint64

	md5 []byte // nil if it is not known
	// unsure is set if the source's file could have been written again without a change of its stat.
	unsure bool
}

// isFile reports whether the object is the sibling's very file, under another name.
func (s *Sibling) isFile(head *store.Head) bool {
	return head.Inode == s.Inode && head.ETag == s.Record.DestETag
}

// siblingSearch is an update's place among the names of its file.
type siblingSearch struct {
	group    groupID
	leads    bool
	follows  bool         // it has a place among the followers
	rejected []entry.Path // nil until the search has begun
}

func (u *update) findSibling(ctx context.Context) error {
	search := &u.siblings
	if search.rejected == nil {
		search.group = groupOf(u.content)
		search.rejected = []entry.Path{u.task.Path}
	}
	links := &u.facts.Links
	links.Search = Searched
	for links.Sibling == nil && len(search.rejected) <= maxRejected {
		turn := u.r.shared.linkGroups.nextTurn(search.group, search.rejected)
		switch {
		case turn.use != nil:
			if err := u.follow(ctx); err != nil {
				return err
			}
			if err := u.trySibling(ctx, *turn.use); err != nil {
				return err
			}
		case turn.waitFor != nil:
			if !turn.waitFor.await(ctx) {
				links.Search = SiblingBusy
				links.BusyFor = time.Since(turn.waitFor.since)
				return context.Cause(ctx)
			}
		case turn.lead:
			search.leads = true
			return u.findRecordedSibling(ctx)
		default:
			return nil
		}
	}
	return nil
}

// follow waits for a place among the followers. A fresh change needs none, since those have few workers.
func (u *update) follow(ctx context.Context) error {
	if u.siblings.follows || pace.IsUrgent(ctx) {
		return nil
	}
	if u.r.shared.linkGroups.followers.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	u.siblings.follows = true
	return nil
}

// findRecordedSibling is the leader's work. If it finds one, the other names need not wait any longer.
func (u *update) findRecordedSibling(ctx context.Context) error {
	candidates, err := u.r.Index.NamesOf(&u.content.Entry, maxCandidates)
	if err != nil {
		return err
	}
	for i := range candidates {
		record := &candidates[i]
		if !u.mayBeSibling(record) || !u.isIntact(ctx, record) {
			continue
		}
		// Another file system, or a snapshot of this one, has files with the same inodes.
		if !u.content.Remote() {
			if same, err := u.isSameFileAs(ctx, record.Path); err != nil || !same {
				continue
			}
		}
		if err := u.follow(ctx); err != nil {
			return err
		}
		if err := u.trySibling(ctx, Sibling{Record: *record, unsure: !record.Covers(&u.content.Entry)}); err != nil {
			return err
		}
		if sibling := u.facts.Links.Sibling; sibling != nil {
			u.r.shared.linkGroups.add(u.siblings.group, sibling)
			u.resign(false)
			return nil
		}
	}
	return nil
}

func (u *update) mayBeSibling(record *entry.Record) bool {
	content := u.content
	switch {
	case !hasProvenBytes(record), slices.Contains(u.siblings.rejected, record.Path):
		return false
	case record.Recheck == entry.RecheckObject && !u.facts.Destination.Hierarchical:
		return false
	case content.Remote():
		return record.Links > 0
	case u.facts.Destination.Hierarchical && record.Attrs != content.Attrs:
		return false // a copy gets attributes of its own, but a hard link does not
	}
	return record.ModTime == content.ModTime
}

// isIntact takes a record at its word, unless the user has asked for bytes to be sent again.
func (u *update) isIntact(ctx context.Context, record *entry.Record) bool {
	policy := &u.r.Policy
	if !policy.Resend || record.Uploaded.Unix() > u.r.Began.Unix() {
		return true
	}
	if !policy.Repair || !u.facts.Destination.Hierarchical {
		return false
	}
	// A repair of one name links it to the others, if their file is not damaged too.
	head, err := u.r.Destination.Head(ctx, record.Key)
	if err != nil {
		return false
	}
	likeness, err := u.r.Comparer.CompareObject(ctx, &head.Object, record)
	return err == nil && likeness == identity.Identical
}

// hasProvenBytes is false of an object that was adopted by its size alone.
func hasProvenBytes(record *entry.Record) bool {
	return record.HasObject() && (record.Size == 0 || identity.WasChecked(record))
}

// isSameFileAs reports whether the source has this path's file under that name too.
func (u *update) isSameFileAs(ctx context.Context, path entry.Path) (bool, error) {
	other, err := u.r.Source.Open(ctx, path, entry.UnknownSize)
	if err != nil {
		return false, err
	}
	defer other.Close()
	return other.Links > 0 && other.Device == u.content.Device && other.Inode == u.content.Inode, nil
}

// trySibling puts the sibling in the facts if it stands the checks at both ends, and else rejects it.
func (u *update) trySibling(ctx context.Context, sibling Sibling) error {
	usable, err := u.checkSiblingsFile(ctx, &sibling)
	if usable && sibling.unsure && !u.content.Remote() {
		var likeness identity.Likeness
		likeness, err = u.likeRecord(ctx, &sibling.Record)
		usable = likeness == identity.Identical
		sibling.unsure = u.write.Input.NeedsRecheck()
		if usable && err == nil && !sibling.unsure {
			u.r.shared.linkGroups.add(u.siblings.group, &sibling) // the other names need not read it again
		}
	}
	if usable && err == nil {
		u.facts.Links.Sibling = &sibling
	} else {
		u.siblings.rejected = append(u.siblings.rejected, sibling.Record.Path)
	}
	return err
}

// checkSiblingsFile makes sure that a directory still has the recorded file. A server checks that as it copies.
func (u *update) checkSiblingsFile(ctx context.Context, sibling *Sibling) (usable bool, err error) {
	if !u.facts.Destination.Hierarchical {
		return true, nil
	}
	head, err := u.r.Destination.Head(ctx, sibling.Record.Key)
	if err == nil {
		err = u.r.recognizeRelinked(ctx, head, &sibling.Record)
	}
	if err != nil {
		if errors.Is(err, store.ErrNotFound) || transfer.ConcernsOneRequest(ctx, err) {
			return false, nil
		}
		return false, err
	}
	sibling.Inode = head.Inode
	// Under overwrite: never, a file is adopted whatever its attributes. A new name must not get those.
	hasWrongAttrs := u.r.Policy.Overwrite == Never && attrsOutdated(&u.facts, head)
	return identity.IsRecorded(&head.Object, &sibling.Record) && !hasWrongAttrs, nil
}

// rejectSibling is for one that could not be linked to. The search goes on.
func (u *update) rejectSibling(cause error) {
	if errors.Is(cause, errors.ErrUnsupported) {
		u.r.shared.linkGroups.markUnshareable(u.siblings.group)
	}
	u.siblings.rejected = append(u.siblings.rejected, u.facts.Links.Sibling.Record.Path)
	u.facts.Links = LinkFacts{}
}

// offerAsSibling ends the update's part in its group. A path that has been stored can serve the file's other names.
func (u *update) offerAsSibling() {
	record := u.result.Record
	stored := u.siblings.rejected != nil && hasProvenBytes(record)
	if stored {
		own := &Sibling{Record: *record, md5: u.write.Target.Meta.MD5(), unsure: record.Recheck != entry.NoRecheck}
		used := u.facts.Links.Sibling
		if used == nil || used.md5 == nil && own.md5 != nil {
			u.r.shared.linkGroups.add(u.siblings.group, own)
		}
	}
	u.resign(!stored)
	if u.siblings.follows {
		u.r.shared.linkGroups.followers.Release(1)
	}
}

func (u *update) resign(failed bool) {
	if u.siblings.leads {
		u.siblings.leads = false
		u.r.shared.linkGroups.resign(u.siblings.group, failed)
	}
}

// checkFormerNames finds out whether a name that was recorded as the same file is now another file in the source.
func (u *update) checkFormerNames(ctx context.Context) error {
	paths, err := u.r.Index.PathsWithInode(u.facts.Evidence.Record.Inode, entry.Root, maxFormerNames+1)
	u.facts.Links.HasSplit = entry.Yes
	if err != nil || len(paths) > maxFormerNames {
		return err
	}
	for _, path := range paths {
		if path == u.task.Path {
			continue
		}
		same, err := u.isSameFileAs(ctx, path)
		hasLeft := errors.Is(err, entry.ErrAbsent) || errors.Is(err, entry.ErrExcluded)
		if !same && !hasLeft {
			return context.Cause(ctx) // also if it cannot be opened: a file of its own is never wrong
		}
	}
	u.facts.Links.HasSplit = entry.No
	return nil
}
