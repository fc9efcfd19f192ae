package localfs

import (
	"slices"

	"sync-agent/state/entry"
)

// cut reports whether the span holds only some of what may be in the directory.
// Any other that a scan enters, it holds whole.
func (t *Tree) cut(d *directory) bool { return t.Span.Cuts(entry.Key(t.Naming.Spell(d.path))) }

// examineSpan is examine for the names that the span holds. The others are not looked at.
func (t *Tree) examineSpan(d *directory, names []string) []entry.Item {
	if !t.cut(d) {
		return t.examine(d, names)
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return !t.Span.MayHold(t.Naming.Spell(d.path + entry.Path(name)))
	})
	return slices.DeleteFunc(t.examine(d, names), func(item entry.Item) bool {
		switch key := t.Naming.Key(&item.Entry); item.Verdict {
		case entry.Unreadable:
			return false // it may be a directory with files of this span
		case entry.Subdir:
			return !t.Span.Meets(key)
		default:
			return !t.Span.Holds(key)
		}
	})
}

// ownItems is the directory's own entry, if the span holds it. Whether a directory
// that is cut is empty, the span's own names do not tell.
func (t *Tree) ownItems(d *directory, occupied bool) []entry.Item {
	if !t.Span.Holds(entry.Key(t.Naming.Spell(d.path))) {
		return nil
	} else if occupied || !t.cut(d) {
		return []entry.Item{{Entry: t.ownEntry(d, !occupied)}}
	}
	var own entry.Entry
	again, err := t.openChild(d.parent, d.path)
	if err == nil {
		defer again.Close()
		own, err = t.probeDir(again)
	}
	if err != nil {
		return []entry.Item{{Entry: entry.Entry{Path: d.path}, Verdict: entry.Unreadable, Err: err}}
	}
	return []entry.Item{{Entry: own}}
}
