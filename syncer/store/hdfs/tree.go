package hdfs

import (
	"context"
	"slices"

	"sync-agent/state/entry"
	"sync-agent/watcher/filter"
)

// tree is the part of a location that a scan reports.
type tree struct {
	client *client
	filter *filter.Filter
	span   entry.Span
	// isSource is set where versions are recorded, which takes more than a status.
	isSource bool
}

// folder is a folder with its own status, and that of its parent unless it is the root.
type folder struct {
	path        entry.Path
	own, parent *status
}

// findFolder fails with entry.ErrAbsent if no folder has the path.
func (t *tree) findFolder(ctx context.Context, dir entry.Path) (found folder, err error) {
	if Unfit(dir) != "" {
		return folder{}, entry.ErrAbsent
	}
	found.path = dir
	err = t.client.do(ctx, func(s *session) (err error) {
		found.own, err = s.statAs(t.client.Location.nameOf(dir), dir)
		if err == nil && dir != entry.Root {
			found.parent, err = s.stat(t.client.Location.nameOf(dir.Parent()))
		}
		return err
	})
	return found, err
}

// eachPage gives visit the folder's children until it has had them all, or asks for no more.
func (t *tree) eachPage(ctx context.Context, dir entry.Path, wanted detail, visit func([]*status) (goOn bool)) error {
	var after []byte
	for {
		var children []*status
		var more bool
		err := t.client.do(ctx, func(s *session) (err error) {
			children, more, err = s.list(t.client.Location.nameOf(dir), after, wanted)
			return err
		})
		if err != nil || !visit(children) || !more {
			return err
		}
		after = children[len(children)-1].GetPath()
	}
}

// itemOf takes the path of a file, whatever the status says it is.
func (t *tree) itemOf(path entry.Path, st *status) entry.Item {
	item := entry.Item{Entry: entry.Entry{Path: path + "/"}, Verdict: entry.Subdir}
	if !isFolder(st) {
		item = entry.Item{Entry: entryOf(path, st)}
	}
	if t.filter.Child(item.Path) != "" || t.filter.Empty(&item.Entry) != "" {
		return entry.Item{Entry: entry.Entry{Path: item.Path}, Verdict: entry.Excluded}
	}
	return item
}

// noteXattrs marks what has extended attributes, which are not read, so that a run counts and names it.
func (t *tree) noteXattrs(ctx context.Context, e *entry.Entry) error {
	if !t.isSource || e.Xattrs.Incomplete() {
		return nil
	}
	return t.client.do(ctx, func(s *session) error {
		has, err := s.hasXattrs(t.client.Location.nameOf(e.Path))
		if has {
			e.Xattrs = entry.UnreadXattr + "="
		}
		return err
	})
}

// describe gives the folder's own entry.
func (t *tree) describe(ctx context.Context, f folder, empty bool) (entry.Entry, error) {
	own := entryOf(f.path, f.own)
	err := t.noteXattrs(ctx, &own)
	own.Kind = t.filter.KindOfFolder(&own, attrsOf(f.parent), empty)
	return own, err
}

// probe is describe for a folder that is not being listed anyway. It reads only as far as the first name that counts.
func (t *tree) probe(ctx context.Context, f folder) (entry.Entry, error) {
	own, err := t.describe(ctx, f, false)
	if err != nil || own.Kind == entry.Dir {
		return own, err // it needs a marker either way
	}
	var occupied bool
	err = t.eachPage(ctx, f.path, statusOnly, func(children []*status) bool {
		occupied = slices.ContainsFunc(children, func(child *status) bool {
			return t.itemOf(f.path+entry.Path(child.GetPath()), child).Occupies()
		})
		return !occupied
	})
	own.Kind = t.filter.KindOfFolder(&own, attrsOf(f.parent), !occupied)
	return own, err
}
