package catalog

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"sync-agent/state/entry"
)

// Event is what made a version differ from the one before.
type Event string

const (
	Added             Event = "added"
	BytesChanged      Event = "bytes"
	AttributesChanged Event = "attributes"
	Deleted           Event = "deleted"
	CameBack          Event = "came_back"
	RenamedFrom       Event = "renamed_from"
	RenamedTo         Event = "renamed_to"
)

// Version is one state of a path.
type Version struct {
	Event    Event
	Recorded time.Time
	// Moment is the last one with this state.
	Moment time.Time
	// Entry is the one that left, if the path has.
	Entry *Entry
	// Other is the entry under the other name of a rename.
	Other *Entry
}

// HasLeft reports whether the tree of the version's moment lacks the path.
func (v *Version) HasLeft() bool { return v.Event == Deleted || v.Event == RenamedTo }

func (v *Version) hasArrived() bool {
	return v.Event == Added || v.Event == CameBack || v.Event == RenamedFrom
}

// Versions are those of a name, and of the names that its file had before, newest first. The name is a whole key.
func (h *History) Versions(ctx context.Context, name entry.Path) iter.Seq2[*Version, error] {
	return func(yield func(*Version, error) bool) {
		s := &search{history: h}
		err := s.advance(ctx, &trail{history: h, name: name})
		for err == nil && len(s.fronts) > 0 {
			first := s.takeNewest()
			if !yield(first.version, nil) {
				return
			}
			err = s.passOver(ctx, first)
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// HasNow reports whether the latest tree has the name.
func (h *History) HasNow(ctx context.Context, name entry.Path) (bool, error) {
	seen, err := (&trail{history: h, name: name}).read(ctx)
	return seen.isLive(), err
}

// search merges the trails of a file's names.
type search struct {
	history *History
	fronts  []front
}

// front is the newest version on a trail that has not been told of.
type front struct {
	trail   *trail
	version *Version
}

// takeNewest also drops any other trail that has come to the same version, as when a file got its first name back.
func (s *search) takeNewest() front {
	newest := slices.MaxFunc(s.fronts, func(a, b front) int { return a.version.Recorded.Compare(b.version.Recorded) })
	s.fronts = slices.DeleteFunc(s.fronts, func(other front) bool {
		same := other.trail.name == newest.trail.name && other.version.Recorded.Equal(newest.version.Recorded)
		if same && !other.trail.ofFormerName {
			newest.trail.ofFormerName = false
		}
		return same
	})
	return newest
}

// passOver goes on along the front's trail, and begins another where its version came from another name.
func (s *search) passOver(ctx context.Context, told front) error {
	v := told.version
	if v.Event == RenamedFrom {
		former := &trail{history: s.history, name: nameOf(v.Other), before: v.Recorded, ofFormerName: true}
		if err := s.advance(ctx, former); err != nil {
			return err
		}
	}
	if told.trail.ofFormerName && v.hasArrived() {
		return nil // what had that name before was another file
	}
	return s.advance(ctx, told.trail)
}

// advance adds the trail's next version to the fronts, if it has one.
func (s *search) advance(ctx context.Context, t *trail) error {
	current, previous, err := t.next(ctx)
	if current == nil {
		return err
	}
	version := &Version{Recorded: current.since, Moment: current.moment, Entry: current.entry}
	if version.Entry == nil && previous != nil {
		version.Entry = previous.entry
	}
	if version.Entry == nil {
		return nil // the time before the name was first used
	}
	version.Event = eventBetween(previous, current)
	if version.Event == Added {
		wasUsed, err := t.wasUsedBefore(ctx)
		if err != nil {
			return err
		}
		if wasUsed {
			version.Event = CameBack
		}
	}
	if err := s.history.recognizeRename(ctx, version); err != nil && !s.history.noteFault(err) {
		return err
	}
	// A log that was begun after the object was stored has recorded it late.
	if stored := version.Entry.Uploaded; version.Event == Added && stored.Unix() > 0 && version.Recorded.Sub(stored) > time.Minute {
		version.Recorded = stored
	}
	s.fronts = append(s.fronts, front{trail: t, version: version})
	return nil
}

func eventBetween(previous, current *sighting) Event {
	switch {
	case !current.isLive():
		return Deleted
	case previous.isLive() && current.entry.ShowsBytesOf(&previous.entry.Record):
		return AttributesChanged
	case previous.isLive():
		return BytesChanged
	}
	return Added
}

func nameOf(e *Entry) entry.Path {
	if e.Kind == entry.Link {
		return entry.Path(strings.TrimSuffix(string(e.Key), entry.LinkSuffix))
	}
	return entry.Path(e.Key)
}
