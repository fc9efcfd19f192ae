package transfer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// Overwrite says when an object that differs from the source is replaced.
type Overwrite string

const (
	// Safe replaces anything but a newer object that this job did not write.
	Safe   Overwrite = "safe"
	Always Overwrite = "always"
	Newer  Overwrite = "newer"
	Never  Overwrite = "never"
)

var ErrConflict = errors.New("conflict")

const conflictCure = "keep the one you want by hand, or set overwrite: always to let the source win"

// mustLook reports whether the key needs a look before anything is written.
func (m *move) mustLook() bool {
	switch {
	case m.Upload != nil, m.Interrupted:
		return true // a write of ours may have landed
	case m.Prior != nil:
		// A folder that had left the source may have gone with its last file.
		return m.Prior.Doubt == entry.DoubtObject || m.Destination.Traits().Hierarchical && m.Path.IsDir()
	case m.Stranger != nil, m.partSize() > 0:
		return true // one request may spare many
	}
	return !m.Destination.Traits().Conditional && (m.Overwrite == Never || m.Overwrite == Newer)
}

// inspect finds out what is at the key. It leaves Prior set only if the object
// is that record's, and is done if nothing is to be written.
func (m *move) inspect(ctx context.Context) (result Result, done bool, err error) {
	head, err := m.Destination.Head(ctx, m.Key)
	m.occupant, m.guessed = nil, false
	switch {
	case errors.Is(err, store.ErrNotFound):
		m.Prior = nil
		return result, false, nil
	case errors.Is(err, store.ErrDenied) && m.Stranger != nil && !m.refused:
		m.blind, head = true, &store.Head{Object: *m.Stranger}
	case errors.Is(err, store.ErrDenied):
		return m.decideBlind()
	case err != nil:
		return result, false, err
	}
	if m.Prior != nil && SameETag(head.ETag, m.Prior.DestETag) && head.Size == m.Prior.Size && !m.ownUpload(head) {
		m.Prior = new(*m.Prior)
		if m.Prior.DestETag = head.ETag; m.attrsOutdated(head) {
			m.Prior.Entry = entry.Entry{Path: m.Path, Size: head.Size} // an ETag does not cover attributes
		}
		return result, false, nil
	}
	m.Prior = nil
	// Another machine may have finished the upload, and then its parts are not all known here.
	if m.ownUpload(head) && m.resumable() && int64(len(m.Upload.Parts)) == divideUp(m.Size, m.Upload.PartSize) {
		return m.completed(head.ETag), true, nil
	}
	record, err := m.identify(ctx, head)
	switch {
	case err != nil:
		return result, false, err
	case record == nil:
		return m.decide(head)
	case m.wrote && (m.remote() || m.Wrote(head, m.Marks)) && head.Meta.SameAttrs(m.target.Meta):
		m.Progress(m.Size, true) // only the reply was lost
		return m.result(Sent, *record), true, nil
	case m.Overwrite != Never && (m.attrsOutdated(head) || m.Resend):
		m.Prior = record // with no version, so that its attributes count as changed
		return result, false, nil
	}
	return m.result(Adopted, *record), true, nil
}

// attrsOutdated is never true of another tool's file: what has no mode says
// nothing wrong, and is adopted as it is. A marker is there only for its attributes.
func (m *move) attrsOutdated(head *store.Head) bool {
	stated := m.target.Meta.Attrs().Mode != 0 && (head.Meta.Attrs().Mode != 0 || m.Path.IsDir()) && !m.blind
	return stated && !head.Meta.SameAttrs(m.target.Meta)
}

// decide applies the policy to an object with other bytes that we have no record of.
func (m *move) decide(head *store.Head) (result Result, done bool, err error) {
	modified := modTimeOf(head.Meta, entry.TimeOf(head.Modified))
	if m.keeps(modified, head.Size) {
		return Result{Action: Kept}, true, nil
	}
	if m.Overwrite == Safe && !m.Wrote(head, m.Marks) && !m.ownUpload(head) && modified.After(m.modified) {
		return result, false, entry.WithCure(fmt.Errorf("%w: the destination has a newer object (%s) that this job did not write and cannot match to this file",
			ErrConflict, modified.UTC().Format(time.RFC3339)), conflictCure)
	}
	m.occupant = head
	return result, false, nil
}

// keeps reports whether the policy leaves an object of that age and size alone.
func (m *move) keeps(modified time.Time, size int64) bool {
	if m.Overwrite == Newer && !m.Path.IsDir() {
		return m.modified.Before(modified) || m.modified.Equal(modified) && size == m.Size
	}
	return m.Overwrite == Never
}

func modTimeOf(meta store.Meta, otherwise entry.Time) time.Time {
	if modified, ok := meta.ModTime(); ok {
		return modified.Std()
	}
	return otherwise.Std()
}

// overPrior is done if our own object needs no write, or may not have one.
func (m *move) overPrior(ctx context.Context) (result Result, done bool, err error) {
	prior := m.Prior
	same := prior.SameVersion(&m.Entry) && prior.Doubt == entry.NoDoubt
	switch {
	case same:
		m.unsure = false // the record was made on a stat that could be trusted
	case m.remote():
		same = prior.ETag == m.ETag && prior.Size == m.Size && prior.MetaSum == m.MetaSum
	case prior.Attrs == m.Attrs && (prior.ModTime == m.ModTime || m.Path.IsDir()):
		if same, err = m.sameBytes(ctx, prior); err != nil {
			return result, false, err
		}
	}
	if same && !m.Resend {
		return m.result(Unchanged, *prior), true, nil
	}
	return Result{Action: Kept}, m.keeps(prior.ModTime.Std(), prior.Size), nil
}

// condition makes a write fail if the key is not as this move believes.
func (m *move) condition() store.Condition {
	switch {
	case m.Overwrite == Always:
	case m.Path.IsDir() && m.Size == 0 && m.Overwrite != Never:
		// A marker has no bytes to lose, and to some servers any folder is one that exists.
	case m.Prior == nil && m.occupant == nil:
		return store.Condition{IfAbsent: true}
	case m.guessed:
		return store.Condition{IfETag: m.occupant.ETag, Strict: !m.owned}
	case m.blind:
	case m.Prior != nil:
		return store.Condition{IfETag: m.Prior.DestETag}
	default:
		return store.Condition{IfETag: m.occupant.ETag}
	}
	return store.Condition{}
}
