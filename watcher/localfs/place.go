package localfs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"sync-agent/state/entry"
)

// place is a name in an open directory.
type place struct {
	writer *Writer
	path   entry.Path
	dir    *os.File
	name   string
	temp   string // under which the next thing with this name is made
}

// open fails with entry.ErrAbsent if the path's directory is not there.
func (w *Writer) open(path entry.Path) (*place, error) {
	abs := w.abs(path)
	dir, err := w.openGuarded(filepath.Dir(abs), forLookup, abs)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, entry.ErrAbsent
	case isAbsent(err):
		return nil, entry.ErrBlocked
	case err != nil:
		return nil, err
	}
	name := filepath.Base(abs)
	temp := w.tempName(name)
	if path.IsDir() {
		temp += entry.FolderDraftSuffix
	}
	return &place{writer: w, path: path, dir: dir, name: name, temp: temp}, nil
}

func (w *Writer) tempName(name string) string { return entry.DraftName(w.salt, name) }

func (p *place) close() { p.dir.Close() }

func (p *place) markUnsynced() { p.writer.unsynced.add(p.dir.Name()) }

func (p *place) stat() (stat, error) {
	p.writer.names.RLock()
	defer p.writer.names.RUnlock()
	return statAt(p.dir, p.name)
}

func (p *place) entry() (entry.Entry, error) {
	st, err := p.stat()
	return st.entry(p.path), err
}

// create makes something under the temporary name, in place of whatever has it.
func (p *place) create(makeTemp func() error) error {
	return p.change(func() error {
		if err := makeTemp(); !errors.Is(err, fs.ErrExist) {
			return err
		}
		if err := p.removeTemp(); err != nil {
			return err
		}
		return makeTemp()
	})
}

// removeTemp removes a file, a link or an empty directory.
func (p *place) removeTemp() error {
	if removeAt(p.dir, p.temp, false) == nil {
		return nil
	}
	return removeAt(p.dir, p.temp, true)
}

// discardTemp is removeTemp for what may not be there, or may be a name of a hard-linked file.
func (p *place) discardTemp() error {
	// Look first: on a read-only file system, removing fails even if there is nothing to remove.
	_, err := statAt(p.dir, p.temp)
	if err == nil {
		err = p.changeNames(p.removeTemp, p.temp)
	}
	if isAbsent(err) {
		return nil
	}
	return err
}

// publish gives the temporary thing its name.
func (p *place) publish(replace bool) error {
	err := p.changeNames(func() error { return renameAt(p.dir, p.temp, p.dir, p.name, replace) }, p.temp, p.name)
	if p.refusesName(err) {
		return entry.Refusal("the destination's file system does not allow this name", "rename or exclude it")
	}
	if err != nil {
		return p.explainRename(err, replace)
	}
	p.markUnsynced()
	return nil
}

func (p *place) publishDir(attrs entry.Attrs) error {
	err := p.writer.withDir(filepath.Join(p.dir.Name(), p.temp), func(dir *os.File) error {
		_, err := applyAttrs(dir, attrs)
		return err
	})
	if err != nil {
		return err
	}
	return p.publish(false)
}

// refusesName reports whether a rename of the temporary thing failed for its new name, as
// one with a colon does on FAT. File systems differ in the error that they give for that.
func (p *place) refusesName(err error) bool {
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.EINVAL) && !errors.Is(err, syscall.EILSEQ) {
		return false
	}
	_, err = statAt(p.dir, p.temp)
	return err == nil
}

// explainRename says why something could not be given this name.
func (p *place) explainRename(err error, replace bool) error {
	st, statErr := p.stat()
	switch {
	case replace && statErr == nil && st.is(entry.ModeDir):
		return entry.ErrBlocked
	case errors.Is(err, fs.ErrExist):
		return entry.ErrExists
	}
	return err
}
