package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/watcher/filter"
)

// Log is what one state has written, as of one head.
type Log struct {
	Header Header
	// Base is the prefix that its keys are relative to.
	Base entry.Key
	// Copied is set if its head is not the object that the job wrote. The other objects' times and metadata then prove nothing.
	Copied bool
	// Versioned is set if the bucket kept versions when the head was stored.
	Versioned bool

	head     name
	segments []*segment // newest first
	// superseded are the spans of the newer logs that have taken this one up.
	superseded []entry.Span
	// prunedBy has the log's own rules, if a prune may have removed the objects that they exclude.
	prunedBy *filter.Filter
}

func (l *Log) folder() entry.Key { return l.Base + folderOf(l.Header.Job) }

func (l *Log) speaksOf(key entry.Key) bool {
	return l.Header.Span.Holds(key) && !slices.ContainsFunc(l.superseded, func(span entry.Span) bool { return span.Holds(key) })
}

// continues reports whether both are of one job, and this is the newer.
func (l *Log) continues(other *Log) bool {
	sameJob := l.Header.Job == other.Header.Job || slices.Contains(l.Header.Succeeds, other.Header.Job)
	return sameJob && l.Base == other.Base && l.head.written.After(other.head.written)
}

// hasTakenUp reports whether the other log adds nothing to this one where their spans meet.
// An agent that takes a job back from a fleet writes before its next audit looks at what the fleet has written.
func (l *Log) hasTakenUp(other *Log) bool {
	unseen := l.Header.Job != other.Header.Job && other.head.written.After(l.Header.Reviewed)
	return l.Header.Complete && l.continues(other) && !unseen
}

// find returns the newest change of a key, or nil.
func (l *Log) find(ctx context.Context, key entry.Key) (entry.PackedChange, error) {
	at := placeOf([]byte(key))
	for _, s := range l.segments {
		c, err := s.seek(ctx, at)
		if err != nil {
			return nil, l.blame(ctx, err)
		}
		if len(c.rest) > 0 && string(c.rest[0].Key()) == string(key) {
			return c.rest[0], nil
		}
	}
	return nil, nil
}

// walk visits the newest change of each key from a place on, for as long as within holds for its folder.
func (l *Log) walk(ctx context.Context, from place, within func(dir []byte) bool, visit func(entry.PackedChange) error) error {
	cursors := make([]*cursor, len(l.segments))
	for i, s := range l.segments {
		var err error
		if cursors[i], err = s.seek(ctx, from); err != nil {
			return l.blame(ctx, err)
		}
	}
	var visitErr error
	err := merge(ctx, cursors, func(m *merged) error {
		if !within(m.place.dir) {
			return errEnough
		}
		if m.newest && m.change.Fate() != entry.Dropped && l.speaksOf(entry.Key(m.change.Key())) {
			visitErr = visit(m.change)
		}
		if visitErr != nil {
			return errEnough
		}
		return nil
	})
	if err != nil {
		return l.blame(ctx, err)
	}
	return visitErr
}

// Fault is why a job's catalog cannot be used.
type Fault struct {
	// Folder is the job's, with its prefix.
	Folder entry.Key
	Cause  error
}

func (f *Fault) Error() string {
	return fmt.Sprintf("the catalog in %s cannot be read: %v", entry.Printable(string(f.Folder)), f.Cause)
}

// isLasting is false if the catalog may be sound, as when the credentials may not read it.
func (f *Fault) isLasting() bool {
	return f.isIntact() || f.hasCause(errDamaged, errPartMissing, entry.ErrBadChange)
}

// isIntact reports whether thawing it, or a newer agent, would make the catalog readable.
func (f *Fault) isIntact() bool { return f.hasCause(errNewer, errArchived, store.ErrArchived) }

func (f *Fault) hasCause(causes ...error) bool {
	return slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(f.Cause, cause) })
}

func (l *Log) blame(ctx context.Context, err error) error { return blame(ctx, l.folder(), err) }

// blame makes a Fault of any error but an outage or an interruption.
func blame(ctx context.Context, folder entry.Key, err error) error {
	if ctx.Err() != nil || entry.ClassOf(err) == entry.ThisEndpoint {
		return err
	}
	return &Fault{Folder: folder, Cause: err}
}

// Entry is what a log says of a key. Its Key and Path are relative to the Catalog's prefix.
type Entry struct {
	entry.Change
	Log *Log
	// InTree is its path in the log's own tree.
	InTree entry.Path
}

// InTheTree reports whether the entry is part of the latest tree.
func (e *Entry) InTheTree() bool { return e.Fate == entry.Live || e.Log.Header.Archive }

// Describes reports whether the listed object is the entry's, as far as its ETag tells.
func (e *Entry) Describes(size int64, etag string) bool {
	return e.HasObject() && e.Size == size && entry.SameETag(e.DestETag, etag)
}

// FileID is equal for the names of one version of one file, and zero for a file that has only one name.
func (e *Entry) FileID() uint64 {
	if e.Links == 0 {
		return 0
	}
	var mount entry.Path
	for _, top := range e.Log.Header.Mounts {
		if e.InTree.Within(top) && len(top) > len(mount) {
			mount = top
		}
	}
	return xxh3.HashString(fmt.Sprint(e.Log.folder(), "\x00", string(mount), "\x00", e.Inode, e.ChangeTime, e.Size)) | 1
}

func (l *Log) entryOf(ctx context.Context, packed entry.PackedChange, prefix entry.Key) (*Entry, error) {
	change, err := packed.Unpack()
	if err != nil {
		return nil, l.blame(ctx, err)
	}
	e := &Entry{Change: change, Log: l, InTree: change.Path}
	e.Key = (l.Base + change.Key)[len(prefix):]
	if below, isBelow := strings.CutPrefix(string(l.Base), string(prefix)); isBelow {
		e.Path = entry.Path(below) + e.Path
		return e, nil
	}
	// A path has as many names as its key, though they may be spelled otherwise.
	for range strings.Count(string(prefix[len(l.Base):]), "/") {
		_, rest, _ := strings.Cut(string(e.Path), "/")
		e.Path = entry.Path(rest)
	}
	return e, nil
}

// clockSkew is as far as a server lets a client's clock be off.
const clockSkew = 15 * time.Minute
