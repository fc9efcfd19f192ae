package localfs

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"sync-agent/state/entry"
)

// Opened is a file, a link or a directory, ready to be read. A link's bytes are
// its target, and a directory has none.
type Opened struct {
	entry.Entry
	Device    uint64   // of a file or a link; it can change with each mount
	File      *os.File // nil unless it is a regular file
	target    string
	firstRead sync.Once
	cold      atomic.Bool // none of it was in the page cache then
	mount     *RemoteMount
	patience  time.Duration
}

// Open fails with entry.ErrAbsent or entry.ErrExcluded where those apply.
func (t *Tree) Open(path entry.Path) (*Opened, error) {
	if why := t.Filter.Check(path); why != "" {
		return nil, excluded(why)
	}
	var opened *Opened
	var err error
	if path.IsDir() {
		opened, err = t.openOwnEntry(path)
	} else {
		opened, err = t.openBy(t.open, path)
	}
	if err != nil {
		return nil, describe("open", err)
	}
	return opened, nil
}

// openBy makes the file wait for its mount no longer than the tree does.
func (t *Tree) openBy(open func(entry.Path) (*Opened, error), path entry.Path) (*Opened, error) {
	mount := t.RemoteOf(path)
	return acquire(mount, t.Patience, func() (*Opened, error) {
		opened, err := open(path)
		if err == nil {
			opened.mount = mount
			opened.patience = t.Patience
		}
		return opened, err
	}, func(late *Opened) { late.Close() })
}

// OpenListed is Open for what a listing has shown to be no special file, and so needs no look first.
func (t *Tree) OpenListed(path entry.Path) (*Opened, error) {
	if t.Links == FollowLinks || t.Filter.Check(path) != "" {
		return t.Open(path)
	}
	if opened, err := t.openBy(t.openRegular, path); err == nil {
		return opened, nil
	}
	return t.Open(path) // it is a link, or Open will say what is wrong
}

func (t *Tree) openRegular(path entry.Path) (*Opened, error) {
	file, err := openPlain(t.readAt(path), forReading)
	if err != nil {
		return nil, err
	}
	return t.asRegular(file, path)
}

func (t *Tree) open(path entry.Path) (*Opened, error) {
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
		return openLink(parent, name, path, st)
	case !st.is(entry.ModeFile):
		return nil, excluded(specialFile)
	}
	file, err := openAt(parent, name)
	if err != nil {
		return nil, err
	}
	return t.asRegular(file, path)
}

func (t *Tree) openOwnEntry(dir entry.Path) (*Opened, error) {
	d, err := t.openDir(dir)
	if err != nil {
		return nil, err
	}
	defer d.close()
	own, err := t.probeDir(d)
	return &Opened{Entry: own}, err
}

func openLink(parent *os.File, name string, path entry.Path, st stat) (*Opened, error) {
	target, err := readlinkAt(parent, name)
	link := st.entry(path)
	link.Size = int64(len(target))
	return &Opened{Entry: link, Device: st.device, target: target}, err
}

// asRegular closes the file if it fails, as it does for anything but a regular file.
func (t *Tree) asRegular(file *os.File, path entry.Path) (*Opened, error) {
	if t.Revalidate {
		revalidate(file)
	}
	opened, err := describeRegular(file, path)
	if err != nil {
		file.Close()
		return nil, err
	}
	return opened, nil
}

func describeRegular(file *os.File, path entry.Path) (*Opened, error) {
	st, err := statOf(file)
	if err != nil {
		return nil, err
	}
	if !st.is(entry.ModeFile) {
		return nil, entry.ErrAbsent // it was swapped a moment ago, and the change has its own event
	}
	opened := &Opened{Entry: st.entry(path), Device: st.device, File: file}
	opened.Xattrs, err = xattrsOf(file)
	return opened, err
}

// Done takes a range out of the page cache again if we brought the file in, so
// that a first sync does not push out what the server's users are working with.
func (o *Opened) Done(offset, size int64) {
	if o.cold.Load() {
		_, _ = Ask(o.mount, o.patience, func() (struct{}, error) { // only advice
			uncache(o.File, offset, size)
			return struct{}{}, nil
		})
	}
}

// noteIfCold waits for the first read, since the question itself has the kernel read ahead from the disk.
func (o *Opened) noteIfCold() {
	if o.File == nil {
		return
	}
	file, size := o.File, o.Size
	cold, _ := Ask(o.mount, o.patience, func() (bool, error) { return isCold(file, size), nil }) // the read will fail too
	o.cold.Store(cold)
}

// ReadAt fills p. A file that has become too short is entry.ErrChanged.
func (o *Opened) ReadAt(p []byte, offset int64) error {
	o.firstRead.Do(o.noteIfCold)
	var from io.ReaderAt = o.File
	switch {
	case o.File == nil:
		from = strings.NewReader(o.target)
	case o.MayHang():
		from = remoteReader{o}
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
	st, err := Ask(o.mount, o.patience, func() (stat, error) { return statOf(o.File) })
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
	o.mount.close(o.File, true, o.patience)
	return nil
}

// MayHang reports whether File must be read only through ReadAt.
func (o *Opened) MayHang() bool { return o.mount != nil }

// remoteReader reads through a buffer of its own, since a read that was given up may fill it at any time.
type remoteReader struct{ opened *Opened }

type remoteBuffer [256 << 10]byte

var remoteBuffers = sync.Pool{New: func() any { return new(remoteBuffer) }}

func (r remoteReader) ReadAt(p []byte, offset int64) (total int, err error) {
	o := r.opened
	buffer := remoteBuffers.Get().(*remoteBuffer)
	for total < len(p) && err == nil {
		piece := buffer[:min(len(buffer), len(p)-total)]
		at := offset + int64(total)
		var n int
		n, err = Ask(o.mount, o.patience, func() (int, error) { return o.File.ReadAt(piece, at) })
		total += copy(p[total:], piece[:n])
	}
	if !IsHung(err) {
		remoteBuffers.Put(buffer)
	}
	return total, err
}
