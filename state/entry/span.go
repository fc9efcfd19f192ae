package entry

import (
	"fmt"
	"strings"
)

// Span is the keys after one and through another, in byte order. An empty bound
// is none, so the zero Span holds everything.
//
// A source or destination that is opened with a span lists only that. A file's
// place is the key that it has in a bucket, so a path and its object are always in
// the same span, and so are two paths that would share a key.
type Span struct {
	After   Key `json:"after,omitempty"`
	Through Key `json:"through,omitempty"`
}

func (s Span) String() string { return fmt.Sprintf("(%q, %q]", s.After, s.Through) }

func (s Span) Holds(key Key) bool {
	return (s.After == "" || key > s.After) && (s.Through == "" || key <= s.Through)
}

// Cuts reports whether a bound lies in the folder, which may then have keys on both sides of it.
func (s Span) Cuts(dir Key) bool {
	inside := func(bound Key) bool { return bound != "" && strings.HasPrefix(string(bound), string(dir)) }
	return inside(s.After) || inside(s.Through)
}

// MayHold is for a spelled path whose type is not known yet. It is true of the folders above the span too.
func (s Span) MayHold(name Path) bool {
	return s.Holds(Key(name)) || s.Holds(Key(name+LinkSuffix)) || s.Meets(Key(name.Bare()+"/"))
}

// Meets reports whether the span may hold any of the folder's keys.
func (s Span) Meets(dir Key) bool { return s.Holds(dir) || s.Cuts(dir) }

// Lists reports whether a scan of the span reports the item of a tree.
func (s Span) Lists(item *Item, naming Naming) bool {
	key := naming.Key(&item.Entry)
	switch item.Verdict {
	case Unreadable:
		return true // it may be a directory with files of this span
	case Subdir:
		return s.Meets(key)
	}
	return s.Holds(key)
}
