package localfs

import (
	"errors"
	"io"
	"os"
	"slices"

	"sync-agent/state/entry"
)

// directory is an open directory of the tree.
type directory struct {
	*os.File
	path   entry.Path
	stat   stat
	xattrs entry.Xattrs
	parent *directory // closed or not; nil for the root
}

// openDir opens a directory out of the blue, with a look at its parent.
func (t *Tree) openDir(path entry.Path) (*directory, error) {
	var parent *directory
	if path != entry.Root {
		var err error
		if t.Links == FollowLinks {
			parent, err = t.openDir(path.Parent()) // any ancestor could close a loop
		} else {
			parent, err = t.openChild(nil, path.Parent())
		}
		if err != nil {
			return nil, err
		}
		parent.Close()
	}
	return t.openChild(parent, path)
}

func (t *Tree) openChild(parent *directory, path entry.Path) (*directory, error) {
	abs, err := t.locate(path)
	if err != nil {
		return nil, describe("list", err)
	}
	file, err := openPlain(abs, forListing)
	if err != nil {
		return nil, describe("list", err)
	}
	d := &directory{File: file, path: path, parent: parent}
	if d.stat, err = statOf(file); err == nil {
		d.xattrs, err = xattrsOf(file)
	}
	for above := parent; above != nil && err == nil; above = above.parent {
		if above.stat.sameFile(&d.stat) {
			err = entry.Refusal("it leads back to a folder that contains it", "exclude it, or set symlinks: keep")
		}
	}
	// Only now, so that the failure ends when the directory goes.
	if flaw := tooDeep(path); flaw != "" {
		err = entry.Refusal(flaw+", so nothing in it is sent", "move it higher up, or exclude it")
	}
	if err != nil {
		file.Close()
		return nil, describe("list", err)
	}
	return d, nil
}

// ownEntry describes the directory itself. It needs a marker if a restore could
// not infer it: the defaults are mode 0755 and the parent's owner and ACL.
func (t *Tree) ownEntry(d *directory, empty bool) entry.Entry {
	own := entry.Entry{
		Path: d.path, Kind: entry.Dir, ChangeTime: d.stat.changeTime,
		Attrs: entry.Attrs{Mode: d.stat.mode, UID: d.stat.uid, GID: d.stat.gid, Xattrs: d.xattrs},
	}
	inferred := entry.Attrs{Mode: entry.ModeDir | 0o755}
	if d.parent != nil {
		inferred.UID, inferred.GID, inferred.Xattrs = d.parent.stat.uid, d.parent.stat.gid, d.parent.xattrs.ACLs()
	}
	if own.Attrs == inferred && (!empty || d.path == entry.Root || t.Filter.Selective()) {
		own.Kind = entry.ImpliedDir
	}
	return own
}

// probeDir is ownEntry for a directory that is not being listed anyway. It reads
// only as far as the first name that is not left out.
func (t *Tree) probeDir(d *directory) (entry.Entry, error) {
	for {
		names, err := d.Readdirnames(8)
		if errors.Is(err, io.EOF) {
			return t.ownEntry(d, true), nil
		} else if err != nil {
			return entry.Entry{}, describe("list", err)
		}
		if slices.ContainsFunc(t.examine(d, names), occupies) {
			return t.ownEntry(d, false), nil
		}
	}
}

func occupies(item entry.Item) bool {
	return item.Verdict != entry.Excluded && item.Verdict != entry.Absent
}

// examine says what each name in d is.
func (t *Tree) examine(d *directory, names []string) []entry.Item {
	items := make([]entry.Item, len(names), len(names)+1) // room for the directory's own entry
	for i, name := range names {
		item := &items[i]
		item.Path = d.path + entry.Path(name)
		switch err := t.fill(item, d, name); {
		case err == nil:
		case errors.Is(err, entry.ErrExcluded):
			item.Verdict = entry.Excluded
		case errors.Is(err, entry.ErrAbsent):
			item.Verdict = entry.Absent
		default:
			item.Verdict, item.Err = entry.Unreadable, err
		}
	}
	return items
}

func (t *Tree) fill(item *entry.Item, d *directory, name string) error {
	// A name that is left out whatever its type is not even looked at.
	fileExcluded := t.Filter.Child(item.Path) != ""
	if fileExcluded && t.Filter.Child(item.Path+"/") != "" {
		return entry.ErrExcluded
	}
	st, err := statAt(d.File, name)
	if err == nil && st.is(entry.ModeLink) && t.Links == FollowLinks {
		st, err = t.statTarget(item.Path)
	}
	switch {
	case err == nil && st.is(entry.ModeDir):
		item.Path += "/"
		item.Verdict = entry.Subdir
		if t.Filter.Child(item.Path) != "" {
			return entry.ErrExcluded
		}
		return nil
	case fileExcluded && (err == nil || st.is(entry.ModeLink)):
		return entry.ErrExcluded
	case err != nil:
		return describe("stat", err)
	case st.is(entry.ModeFile), st.is(entry.ModeLink) && t.Links != SkipLinks:
		item.Entry, item.Linked = st.entry(item.Path), st.links > 1
		if t.Filter.Empty(&item.Entry) == "" {
			return nil
		}
	}
	return entry.ErrExcluded
}
