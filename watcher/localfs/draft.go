package localfs

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"sync-agent/state/entry"
)

// Draft is a file that is being written and has no real name yet.
type Draft struct {
	*os.File
	place *place
	path  entry.Path
}

// Create begins a file. It fails with entry.ErrAbsent if its directory is not there.
func (w *Writer) Create(path entry.Path) (*Draft, error) {
	return w.draft(path, func(p *place) (file *os.File, err error) {
		err = p.create(func() (err error) {
			file, err = openForWriting(p.dir, p.temp, true)
			return err
		})
		return file, err
	})
}

// Reopen returns the draft with that ID, or fails with entry.ErrAbsent.
func (w *Writer) Reopen(path entry.Path, id string) (*Draft, error) {
	d, err := w.draft(path, func(p *place) (*os.File, error) { return openForWriting(p.dir, p.temp, false) })
	if isAbsent(err) || errors.Is(err, ErrBlocked) {
		return nil, entry.ErrAbsent
	} else if err != nil {
		return nil, err
	}
	if found, err := d.ID(); err != nil || found != id {
		d.Close()
		return nil, cmp.Or(err, entry.ErrAbsent)
	}
	return d, nil
}

func (w *Writer) draft(path entry.Path, open func(*place) (*os.File, error)) (*Draft, error) {
	p, err := w.open(path)
	if err != nil {
		return nil, err
	}
	file, err := open(p)
	if err != nil {
		p.dir.Close()
		return nil, err
	}
	return &Draft{File: file, place: p, path: path}, nil
}

// Discard removes the path's draft, or that of the directory that was being made for it.
func (w *Writer) Discard(path entry.Path) error {
	p, err := w.open(path)
	if errors.Is(err, entry.ErrAbsent) && path != entry.Root {
		return w.Discard(path.Parent())
	} else if err == nil {
		defer p.dir.Close()
		if _, err = statAt(p.dir, p.temp); err == nil { // the root's own directory may be read-only
			err = p.change(p.removeTemp)
		}
	}
	if errors.Is(err, entry.ErrAbsent) || errors.Is(err, ErrBlocked) || isAbsent(err) {
		return nil
	}
	return err
}

// ID tells this file from one that a user of the directory might put in its place.
func (d *Draft) ID() (string, error) {
	st, err := statOf(d.File)
	return fmt.Sprintf("%d-%d-%o-%d", st.inode, st.uid, st.mode, st.links), err
}

// Push starts a range on its way to the disk, so that Commit has little to wait for.
func (d *Draft) Push(offset, size int64) { startWriteback(d.File, offset, size) }

// Commit gives the file its attributes and its name, and returns its entry. Whole
// reports whether all extended attributes were set.
func (d *Draft) Commit(attrs entry.Attrs, modTime *entry.Time, replace bool) (e entry.Entry, whole bool, err error) {
	if whole, err = applyAttrs(d.File, attrs); err != nil {
		return e, false, err
	}
	if modTime != nil {
		if err := setModTime(d.place.dir, d.place.temp, *modTime); err != nil && !unsupported(err) {
			return e, false, err
		}
	}
	if err := d.place.disk.sync(d.File); err != nil && !unsupported(err) {
		return e, false, err
	}
	// Closed first: a network or FUSE file system may report a failed write only now.
	if err := d.File.Close(); err != nil {
		return e, false, err
	}
	if err := d.place.publish(replace); err != nil {
		return e, false, err
	}
	st, err := statAt(d.place.dir, d.place.name)
	return st.entry(d.path), whole, err
}

// Close keeps an uncommitted draft, to be reopened or discarded.
func (d *Draft) Close() error {
	d.place.dir.Close()
	if err := d.File.Close(); !errors.Is(err, os.ErrClosed) {
		return err
	}
	return nil
}
