package transfer

import (
	"crypto/md5"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// A write may land and never be recorded. Its object is then known by the job's token
// in its metadata. A file in a directory has none, and some credentials may not read
// it, so each write is announced with a mark: the file's size and time, or the ETag
// that the object should get. Having been about to write a key proves nothing.

// maxMarks is how many writes in a row can be cut short before the first is forgotten.
const maxMarks = 8

// announce comes just before a write to the key.
func (m *move) announce(likelyETag string) error {
	mark := likelyETag
	if m.wrote = true; m.Destination.Traits().Hierarchical {
		if _, stated := m.target.Meta.ModTime(); !stated && !m.Path.IsDir() {
			m.target.Meta.SetModTime(entry.TimeOf(time.Now()))
		}
		mark = fileMark(m.Size, m.target.Meta)
	}
	m.addMark(mark)
	if m.Intend == nil {
		return nil
	}
	return m.Intend(entry.Intent{Key: m.Key, Marks: m.Marks})
}

func (m *move) addMark(mark string) {
	if len(strings.Fields(mark)) == 1 && !slices.Contains(m.Marks, mark) {
		m.Marks = slices.Concat([]string{mark}, m.Marks[:min(len(m.Marks), maxMarks-1)])
	}
}

func fileMark(size int64, meta store.Meta) string {
	modified, _ := meta.ModTime()
	return fmt.Sprintf("%d@%d.%d", size, modified.Sec, modified.Nsec)
}

// joinedETag is what S3 makes of the ETags of the parts.
func joinedETag(upload *entry.Upload) string {
	hasher := md5.New()
	for _, part := range upload.Parts {
		var sum []byte
		_, _ = fmt.Sscanf(part.ETag, "%x", &sum) // of any other kind of ETag nothing can be foreseen
		hasher.Write(sum)
	}
	return fmt.Sprintf("%x-%d", hasher.Sum(nil), len(upload.Parts))
}

// Wrote reports whether this job stored the object, given the marks of its unrecorded writes.
func (m *Mover) Wrote(head *store.Head, marks []string) bool {
	return head.Meta.WrittenBy(m.Writer) || m.Destination.Traits().Hierarchical && slices.Contains(marks, fileMark(head.Size, head.Meta))
}

// guesswork finds out whether an object that may not be looked at is ours, by writing
// on the condition that it has one of the marks.
type guesswork struct {
	guessed bool // the occupant is a guess
	owned   bool // an object at the key is on record, so the key is ours unless the server says otherwise
	refuted []string
}

func (m *move) guess() bool {
	i := slices.IndexFunc(m.Marks, func(mark string) bool { return !slices.Contains(m.refuted, mark) })
	if m.guessed = i >= 0; m.guessed {
		m.occupant = &store.Head{Object: entry.Object{ETag: m.Marks[i]}}
	}
	return m.guessed
}

func (m *move) refute(failure error) {
	switch {
	case errors.Is(failure, store.ErrRepeated):
		m.refuted = nil // the first try may have changed the object
	case m.guessed && errors.Is(failure, store.ErrPrecondition):
		m.refuted = append(m.refuted, m.occupant.ETag)
	}
}

// decideBlind is decide for credentials that may not look.
func (m *move) decideBlind() (result Result, done bool, err error) {
	m.blind = true
	m.Unchecked(CheckOccupant)
	switch {
	case m.Prior != nil && m.Prior.Doubt == entry.DoubtObject:
		m.Prior = nil // a listing has said that it is not ours
		return result, false, nil
	case m.Prior != nil && m.Interrupted && m.Overwrite != Never:
		m.addMark(m.Prior.DestETag)
		m.Prior, m.owned = nil, true // the record may be a write behind
	}
	switch {
	case m.owned && m.guess(), !m.refused:
	case m.Overwrite == Never || m.Overwrite == Newer:
		return Result{Action: Kept}, true, nil
	case !m.Interrupted || !m.guess():
		err = m.blindConflict()
	}
	return result, false, err
}

func (m *move) blindConflict() error {
	err := fmt.Errorf("%w: the destination has an object that this job has no record of, and may not look at", ErrConflict)
	if m.Interrupted {
		return entry.WithCure(err, "it may be this job's own, from a write that was cut short: run once with credentials that may read, or "+conflictCure)
	}
	return entry.WithCure(err, conflictCure)
}
