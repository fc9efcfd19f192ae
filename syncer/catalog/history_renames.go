package catalog

import (
	"cmp"
	"context"
	"slices"
	"time"

	"sync-agent/state/entry"
)

// A catalog records no renames. One shows as a file that leaves a name at about the time at which
// it comes to another, which also holds where it has moved between shards or file systems.

// window is how far before and after one half of a rename the other is looked for.
type window struct{ before, after time.Duration }

// windowsOf come narrowest first. A one-off run has both halves in one head, but a daemon
// may take its time over the second, and a fleet's shards end one after the other.
func windowsOf(l *Log) []window {
	const soon, late = 3 * period, 15 * time.Minute
	if !l.Header.Continuous && l.Header.Span == (entry.Span{}) {
		return []window{{}}
	}
	return []window{{}, {after: soon}, {before: soon}, {after: late}, {before: late}}
}

// recognizeRename gives a version that came or left its other name, if it has one.
func (h *History) recognizeRename(ctx context.Context, v *Version) error {
	if !v.hasArrived() && !v.HasLeft() {
		return nil
	}
	l := v.Entry.Log
	job := h.jobs[slices.IndexFunc(h.jobs, func(job jobFolder) bool { return job.key() == l.folder() })]
	published, err := h.momentAfter(ctx, job, l.Header.Span, v.Recorded, v.Moment)
	if err != nil {
		return err
	}
	published = earliest(cmp.Or(published, v.Moment), v.Moment)
	for _, w := range windowsOf(l) {
		m := &matcher{version: v}
		m.older, err = h.before(ctx, v.Recorded.Add(-w.before))
		if err != nil {
			return err
		}
		if len(m.older.logs) == 0 {
			continue
		}
		m.newer, err = h.at(ctx, published.Add(w.after))
		if err != nil {
			return err
		}
		if len(m.older.Faults)+len(m.newer.Faults) > 0 {
			continue // a job that cannot be read would seem to have come or left whole
		}
		v.Other, err = m.otherName(ctx)
		switch {
		case err != nil:
			return err
		case v.Other != nil && v.HasLeft():
			v.Event = RenamedTo
			return nil
		case v.Other != nil:
			v.Event = RenamedFrom
			return nil
		}
	}
	return nil
}

// matcher looks for the other half of a version's rename between two moments.
type matcher struct {
	version      *Version
	older, newer *Catalog
}

// maxNamesakes bounds the folders, and the files in each, that are looked at for a folder's rename.
const maxNamesakes = 64

// otherName prefers the same file. Failing that, it takes one that was also edited while its folder was renamed.
func (m *matcher) otherName(ctx context.Context) (best *Entry, err error) {
	own := m.version.Entry
	var namesakes []*Entry
	err = compare(ctx, m.older, m.newer, "", func(was, is *Entry) {
		other := m.otherHalf(was, is)
		switch {
		case other == nil || other.Key == own.Key:
		case isSameFile(other, own):
			if best == nil || m.compareLikelihood(other, best) > 0 {
				best = other
			}
		case len(namesakes) < maxNamesakes && lastName(other.Key) == lastName(own.Key):
			namesakes = append(namesakes, other)
		}
	})
	if err != nil || best != nil {
		return best, err
	}
	for _, other := range namesakes {
		from, to := other, own
		if m.version.HasLeft() {
			from, to = own, other
		}
		moved, err := m.folderHasMoved(ctx, entry.Path(from.Key).Parent(), entry.Path(to.Key).Parent())
		if moved || err != nil {
			return other, err
		}
	}
	return nil, nil
}

// otherHalf returns the file that came to a key if the version left its own, and else the one that left the key.
func (m *matcher) otherHalf(was, is *Entry) *Entry {
	if m.version.HasLeft() {
		return arrived(was, is)
	}
	return left(was, is)
}

// arrived may return a file that has left again.
func arrived(was, is *Entry) *Entry {
	isNew := was == nil || is != nil && (!isSameFile(was, is) || was.Fate != entry.Live && is.Fate == entry.Live)
	if !isNew {
		return nil
	}
	return is
}

// left may return a file whose name another has taken, as when a log is rotated.
func left(was, is *Entry) *Entry {
	switch {
	case liveRecord(was) == nil:
		return nil
	case is == nil:
		return was
	case is.Fate == entry.Departed:
		return is // it may have changed after the older moment
	case was.Path.IsDir(), isSameFile(was, is):
		return nil
	}
	return was
}

// isSameFile goes by what a rename leaves as it is.
func isSameFile(a, b *Entry) bool {
	areFolders := a.Path.IsDir() && b.Path.IsDir()
	return a.ModTime == b.ModTime && (areFolders || a.ShowsBytesOf(&b.Record))
}

// compareLikelihood ranks equal files. After a folder's rename, the right one has the rest of its path in common.
func (m *matcher) compareLikelihood(a, b *Entry) int {
	own := string(m.version.Entry.Key)
	sharedEnd := func(e *Entry) (length int) {
		for length < min(len(own), len(e.Key)) && own[len(own)-1-length] == e.Key[len(e.Key)-1-length] {
			length++
		}
		return length
	}
	return cmp.Or(cmp.Compare(b.Fate, a.Fate), cmp.Compare(sharedEnd(a), sharedEnd(b)))
}

func lastName(key entry.Key) string { return string(placeOf([]byte(key)).name) }

// folderHasMoved reports whether the folder itself, or something in it, has left the one name for the other unchanged.
func (m *matcher) folderHasMoved(ctx context.Context, from, to entry.Path) (bool, error) {
	stays, err := m.newer.Find(ctx, entry.Key(from))
	if err != nil || liveRecord(stays.Best("")) != nil {
		return false, err
	}
	folder, err := m.older.Find(ctx, entry.Key(from))
	if err != nil {
		return false, err
	}
	children, err := m.older.Children(ctx, entry.Key(from), "", maxNamesakes)
	if err != nil {
		return false, err
	}
	for _, was := range slices.Concat(folder, children) {
		is, err := m.newer.Find(ctx, entry.Key(to)+was.Key[len(from):])
		if err != nil {
			return false, err
		}
		if len(is) > 0 && isSameFile(was, is.Best("")) {
			return true, nil
		}
	}
	return false, nil
}
