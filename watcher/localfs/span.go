package localfs

import (
	"slices"

	"sync-agent/state/entry"
)

// spanCuts reports whether the span holds only some of what may be in the directory.
// Any other directory that a scan enters lies wholly inside the span.
func (t *Tree) spanCuts(d *directory) bool { return t.Span.Cuts(entry.Key(t.Naming.Spell(d.path))) }

// examineSpan is examine for the names that the span holds. The others are not looked at.
func (t *Tree) examineSpan(d *directory, names []string) []entry.Item {
	if !t.spanCuts(d) {
		return t.examine(d, names)
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return !t.Span.MayHold(t.Naming.Spell(d.path + entry.Path(name)))
	})
	return slices.DeleteFunc(t.examine(d, names), func(item entry.Item) bool { return !t.Span.Lists(&item, t.Naming) })
}

// ownItems is the directory's own entry, if the span holds it. Occupied says whether
// any of the span's names in it count.
func (t *Tree) ownItems(d *directory, occupied bool) []entry.Item {
	if !t.Span.Holds(entry.Key(t.Naming.Spell(d.path))) {
		return nil
	}
	if occupied || !t.spanCuts(d) {
		return []entry.Item{{Entry: t.ownEntry(d, !occupied)}}
	}
	// It may have names outside the span.
	own, err := t.probeAgain(d)
	if err != nil {
		return []entry.Item{{Entry: entry.Entry{Path: d.path}, Verdict: entry.Unreadable, Err: err}}
	}
	return []entry.Item{{Entry: own}}
}

// probeAgain is probeDir for a directory that has been read to its end.
func (t *Tree) probeAgain(d *directory) (entry.Entry, error) {
	reopened, err := t.openChild(d.parent, d.path)
	if err != nil {
		return entry.Entry{}, err
	}
	defer reopened.close()
	return t.probeDir(reopened)
}
