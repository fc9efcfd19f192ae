package localfs

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"sync-agent/state/entry"
)

// directory is an open directory of the tree.
type directory struct {
	file     *os.File
	path     entry.Path
	stat     stat
	xattrs   entry.Xattrs
	parent   *directory // it may be closed; nil for the root
	mount    *RemoteMount
	patience time.Duration
	closed   bool
}

// close may be called more than once.
func (d *directory) close() {
	if !d.closed {
		d.closed = true
		d.mount.close(d.file, false, d.patience)
	}
}

// readNames is Readdirnames. From a remote mount it may return fewer, so that no one call takes long.
func (d *directory) readNames(most int) ([]string, error) {
	if d.mount != nil {
		most = min(most, 256)
	}
	return Ask(d.mount, d.patience, func() ([]string, error) { return d.file.Readdirnames(most) })
}

// openDir opens a directory that no scan has led to, and so must look at its parent first.
func (t *Tree) openDir(path entry.Path) (*directory, error) {
	if path == entry.Root {
		return t.openChild(nil, path)
	}
	parent, err := t.openParent(path)
	if err != nil {
		return nil, err
	}
	parent.close()
	return t.openChild(parent, path)
}

func (t *Tree) openParent(path entry.Path) (*directory, error) {
	if t.Links == FollowLinks {
		return t.openDir(path.Parent()) // a link could lead back to any ancestor, so all are needed
	}
	return t.openChild(nil, path.Parent())
}

func (t *Tree) openChild(parent *directory, path entry.Path) (*directory, error) {
	mount := t.RemoteOf(path)
	open := func() (*directory, error) { return t.openAndLoad(parent, path, mount) }
	return acquire(mount, t.Patience, open, (*directory).close)
}

func (t *Tree) openAndLoad(parent *directory, path entry.Path, mount *RemoteMount) (*directory, error) {
	abs, err := t.locate(path)
	if err != nil {
		return nil, describe("list", err)
	}
	file, err := openPlain(abs, forListing)
	if err != nil {
		return nil, describe("list", err)
	}
	d := &directory{file: file, path: path, parent: parent, mount: mount, patience: t.Patience}
	if err := d.load(); err != nil {
		file.Close()
		return nil, describe("list", err)
	}
	return d, nil
}

// load reads the directory's attributes, and refuses one that must not be listed.
func (d *directory) load() (err error) {
	// The depth is checked only once the directory is open, so that the failure ends when it goes.
	if flaw := tooDeep(d.path); flaw != "" {
		return entry.Refusal(flaw+", so nothing in it is sent", "move it higher up, or exclude it")
	}
	d.stat, err = statOf(d.file)
	if err != nil {
		return err
	}
	d.xattrs, err = xattrsOf(d.file)
	if err != nil {
		return err
	}
	for above := d.parent; above != nil; above = above.parent {
		if above.stat.id() == d.stat.id() {
			return entry.Refusal("it leads back to a folder that contains it", "exclude it, or set symlinks: keep")
		}
	}
	return nil
}

func (d *directory) attrs() entry.Attrs {
	if d == nil {
		return entry.Attrs{}
	}
	return entry.Attrs{Mode: d.stat.mode, UID: d.stat.uid, GID: d.stat.gid, Xattrs: d.xattrs}
}

// ownEntry describes the directory itself.
func (t *Tree) ownEntry(d *directory, empty bool) entry.Entry {
	own := entry.Entry{Path: d.path, ModTime: d.stat.modTime, ChangeTime: d.stat.changeTime, Attrs: d.attrs()}
	own.Kind = t.Filter.KindOfFolder(&own, d.parent.attrs(), empty)
	return own
}

// probeDir is ownEntry for a directory that is not being listed anyway. It reads
// only as far as the first name that is not left out.
func (t *Tree) probeDir(d *directory) (entry.Entry, error) {
	for {
		names, err := d.readNames(8)
		if errors.Is(err, io.EOF) {
			return t.ownEntry(d, true), nil
		}
		if err != nil {
			return entry.Entry{}, describe("list", err)
		}
		for name := range slices.Chunk(names, 1) {
			if t.examine(d, name)[0].Occupies() {
				return t.ownEntry(d, false), nil
			}
		}
	}
}

// examine says what each name in d is.
func (t *Tree) examine(d *directory, names []string) []entry.Item {
	if d.mount == nil {
		return t.examineNow(d, names)
	}
	// A few names share a call, which is to take far less than the patience.
	const namesAtOnce = 8
	items := make([]entry.Item, 0, len(names)+1)
	for some := range slices.Chunk(names, namesAtOnce) {
		own := slices.Clone(some)
		found, err := Ask(d.mount, t.Patience, func() ([]entry.Item, error) { return t.examineNow(d, own), nil })
		items = append(items, found...)
		for _, name := range some[len(found):] {
			items = append(items, entry.Item{Entry: entry.Entry{Path: d.path + entry.Path(name)}, Verdict: entry.Unreadable, Err: err})
		}
	}
	return items
}

func (t *Tree) examineNow(d *directory, names []string) []entry.Item {
	mountPoints := remotes().namesIn[d.file.Name()]
	items := make([]entry.Item, len(names), len(names)+1) // room for the directory's own entry
	for i, name := range names {
		item := &items[i]
		item.Path = d.path + entry.Path(name)
		err := t.fill(item, d, name, slices.Contains(mountPoints, name))
		if err == nil {
			continue
		}
		item.Verdict = verdictOf(err)
		if item.Verdict == entry.Unreadable {
			item.Err = err
		}
	}
	return items
}

func verdictOf(err error) entry.Verdict {
	switch {
	case errors.Is(err, entry.ErrExcluded):
		return entry.Excluded
	case errors.Is(err, entry.ErrAbsent):
		return entry.Absent
	}
	return entry.Unreadable
}

// fill completes an item that has only its path.
func (t *Tree) fill(item *entry.Item, d *directory, name string, isRemote bool) error {
	// A name that is left out whatever its type is not even looked at.
	excludedAsFile := t.Filter.Child(item.Path) != ""
	if excludedAsFile && t.Filter.Child(item.Path+"/") != "" {
		return entry.ErrExcluded
	}
	st, err := d.statChild(name, isRemote)
	if err == nil && st.is(entry.ModeLink) && t.Links == FollowLinks {
		st, err = t.statTarget(item.Path)
	}
	if err != nil {
		if excludedAsFile && st.is(entry.ModeLink) {
			return entry.ErrExcluded // a link that cannot be followed counts as a file
		}
		return describe("stat", err)
	}
	if st.is(entry.ModeDir) {
		item.Path += "/"
		item.Verdict = entry.Subdir
		if t.Filter.Child(item.Path) != "" {
			return entry.ErrExcluded
		}
		return nil
	}
	storable := st.is(entry.ModeFile) || st.is(entry.ModeLink) && t.Links != SkipLinks
	if excludedAsFile || !storable {
		return entry.ErrExcluded
	}
	item.Entry = st.entry(item.Path)
	if t.Filter.Empty(&item.Entry) != "" {
		return entry.ErrExcluded
	}
	return nil
}

// statChild does not ask a remote mount about its top, of which a listing needs only the type.
func (d *directory) statChild(name string, isRemote bool) (stat, error) {
	if !isRemote {
		return statAt(d.file, name)
	}
	if isCachedDir(d.file, name) {
		return stat{mode: entry.ModeDir}, nil
	}
	abs := filepath.Join(d.file.Name(), name)
	return Ask(RemoteAt(abs), d.patience, func() (stat, error) { return statPath(abs) })
}
