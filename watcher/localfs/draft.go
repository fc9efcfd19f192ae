package localfs

import (
	"errors"
	"fmt"
	"os"

	"sync-agent/state/entry"
)

// Draft is a file that is being written and has no real name yet.
type Draft struct {
	file  *os.File
	place *place
}

// Create begins a file. It fails with entry.ErrAbsent if its directory is not there.
func (w *Writer) Create(path entry.Path) (*Draft, error) {
	p, err := w.open(path)
	if err != nil {
		return nil, err
	}
	draft := &Draft{place: p}
	err = p.create(func() (err error) {
		draft.file, err = openForWriting(p.dir, p.temp, true)
		return err
	})
	if err != nil {
		p.close()
		return nil, err
	}
	return draft, nil
}

// Reopen returns the draft with that ID, or fails with entry.ErrAbsent.
func (w *Writer) Reopen(path entry.Path, id string) (*Draft, error) {
	draft, err := w.openDraft(path)
	if isAbsent(err) || errors.Is(err, entry.ErrBlocked) {
		return nil, entry.ErrAbsent
	}
	if err != nil {
		return nil, err
	}
	found, err := draft.ID()
	if err == nil && found != id {
		err = entry.ErrAbsent
	}
	if err != nil {
		draft.Close()
		return nil, err
	}
	return draft, nil
}

func (w *Writer) openDraft(path entry.Path) (*Draft, error) {
	p, err := w.open(path)
	if err != nil {
		return nil, err
	}
	file, err := openForWriting(p.dir, p.temp, false)
	if err != nil {
		p.close()
		return nil, err
	}
	return &Draft{file: file, place: p}, nil
}

// Discard removes the path's draft, if it has one. It fails with entry.ErrAbsent if the path's directory is missing.
func (w *Writer) Discard(path entry.Path) error {
	p, err := w.open(path)
	switch {
	case errors.Is(err, entry.ErrBlocked):
		return nil
	case err != nil:
		return err
	}
	defer p.close()
	return p.discardTemp()
}

// ID tells this file from one that a user of the directory might put in its place.
func (d *Draft) ID() (string, error) {
	st, err := statOf(d.file)
	return fmt.Sprintf("%d-%d-%o-%d", st.inode, st.uid, st.mode, st.links), err
}

func (d *Draft) ReadAt(p []byte, offset int64) (int, error) { return d.file.ReadAt(p, offset) }

// WriteBack moves a range from the page cache to the disk. A large file then pushes nothing else out of the
// cache, and the next range reuses the pages, which costs far less than fresh ones. After ErrNotSynced the
// range must be written again, since Commit will not hear of that failure.
func (d *Draft) WriteBack(offset, size int64) error {
	if err := writeBack(d.file, offset, size); err != nil && !lacksSync(err) {
		return fmt.Errorf("%w the file: %w", ErrNotSynced, reason(err))
	}
	uncache(d.file, offset, size)
	return nil
}

// Commit gives the file its attributes and its name, and returns its entry. After
// ErrNotSynced the draft is gone.
func (d *Draft) Commit(attrs entry.Attrs, modTime *entry.Time, replace bool) (e entry.Entry, xattrsLost bool, err error) {
	xattrsLost, err = applyAttrs(d.file, attrs)
	if err != nil {
		return entry.Entry{}, false, err
	}
	if modTime != nil {
		if err := setModTime(d.place.dir, d.place.temp, *modTime); err != nil && !unsupported(err) {
			return entry.Entry{}, false, err
		}
	}
	if err := d.syncAndClose(); err != nil {
		// The kernel tells of a failed write only once, and goes on serving the lost bytes
		// from its cache. A second try at this file would seem to succeed.
		_ = d.place.change(d.place.removeTemp)
		return entry.Entry{}, false, fmt.Errorf("%w the file: %w", ErrNotSynced, reason(err))
	}
	if err := d.place.publish(replace); err != nil {
		return entry.Entry{}, false, err
	}
	e, err = d.place.entry()
	return e, xattrsLost, err
}

// syncAndClose heeds Close too: a network or FUSE file system may report a failed write only then.
func (d *Draft) syncAndClose() error {
	syncErr := d.place.writer.files.sync(d.file)
	closeErr := d.file.Close()
	if syncErr != nil {
		return syncErr
	}
	return closeErr
}

// Close keeps an uncommitted draft, to be reopened or discarded.
func (d *Draft) Close() error {
	d.place.close()
	if err := d.file.Close(); !errors.Is(err, os.ErrClosed) {
		return err
	}
	return nil
}
