package localfs

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"sync-agent/state/entry"
)

// Opened is a file, a link or a directory, ready to be read. A link's bytes are
// its target, and a directory has none.
type Opened struct {
	entry.Entry
	File   *os.File // nil unless it is a regular file
	target string
	cold   bool // nobody was using it
}

// Open fails with entry.ErrAbsent or entry.ErrExcluded where those apply.
func (t *Tree) Open(path entry.Path) (*Opened, error) {
	if why := t.Filter.Check(path); why != "" {
		return nil, excluded(why)
	}
	opened, err := t.open(path)
	if err != nil {
		return nil, describe("open", err)
	}
	return opened, nil
}

// OpenListed is Open for what a listing has shown to be no special file, and so needs no look first.
func (t *Tree) OpenListed(path entry.Path) (*Opened, error) {
	if t.Links != FollowLinks && t.Filter.Check(path) == "" {
		if file, err := openPlain(t.Abs(path), forReading); err == nil {
			if opened, err := asRegular(file, path); err == nil {
				return opened, nil
			}
		}
	}
	return t.Open(path) // a link, or something to explain
}

func (t *Tree) open(path entry.Path) (*Opened, error) {
	if path.IsDir() {
		d, err := t.openDir(path)
		if err != nil {
			return nil, err
		}
		defer d.Close()
		own, err := t.probeDir(d)
		return &Opened{Entry: own}, err
	}
	abs, err := t.locate(path)
	if err != nil {
		return nil, err
	}
	// Look before opening: merely opening a device or a pipe has effects.
	parent, err := openPlain(filepath.Dir(abs), forLookup)
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	name := filepath.Base(abs)
	st, err := statAt(parent, name)
	switch {
	case err != nil:
		return nil, err
	case st.is(entry.ModeDir):
		return nil, entry.ErrNowDir
	case st.is(entry.ModeLink) && t.Links == SkipLinks:
		return nil, excluded(skippedLink)
	case st.is(entry.ModeLink):
		return openLink(parent, name, st.entry(path))
	case !st.is(entry.ModeFile):
		return nil, excluded(specialFile)
	}
	file, err := openAt(parent, name)
	if err != nil {
		return nil, err
	}
	return asRegular(file, path)
}

func openLink(parent *os.File, name string, link entry.Entry) (*Opened, error) {
	target, err := readlinkAt(parent, name)
	link.Size = int64(len(target))
	return &Opened{Entry: link, target: target}, err
}

// asRegular closes a file that is anything else.
func asRegular(file *os.File, path entry.Path) (*Opened, error) {
	opened := &Opened{File: file}
	st, err := statOf(file)
	if err == nil && !st.is(entry.ModeFile) {
		err = entry.ErrAbsent // swapped since the look; that change brings it back here
	}
	if err == nil {
		opened.Entry = st.entry(path)
		opened.Xattrs, err = xattrsOf(file)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	opened.cold = isCold(file, opened.Size)
	return opened, nil
}

// Done takes a range out of the page cache again if we brought the file in, so
// that a first sync does not push out what the server's users are working with.
func (o *Opened) Done(offset, size int64) {
	if o.cold {
		uncache(o.File, offset, size)
	}
}

// ReadAt fills p. A file that has become too short is entry.ErrChanged.
func (o *Opened) ReadAt(p []byte, offset int64) error {
	var from io.ReaderAt = o.File
	if o.File == nil {
		from = strings.NewReader(o.target)
	}
	n, err := from.ReadAt(p, offset)
	switch {
	case n == len(p):
		return nil
	case errors.Is(err, io.EOF):
		return entry.ErrChanged
	}
	return describe("read", err)
}

// Current is the open file's version now, whatever has become of its name.
func (o *Opened) Current() (entry.Entry, error) {
	if o.File == nil {
		return o.Entry, nil
	}
	st, err := statOf(o.File)
	if err != nil {
		return entry.Entry{}, describe("stat", err)
	}
	return st.entry(o.Path), nil
}

func (o *Opened) Close() error {
	if o.File == nil {
		return nil
	}
	o.Done(0, 0) // all of it
	return o.File.Close()
}
