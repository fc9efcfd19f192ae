package localfs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"sync-agent/state/entry"
)

// TempPrefix starts the name of whatever is still being written.
const TempPrefix = ".sync-agent-"

var (
	ErrExists = errors.New("something has appeared under that name")
	// ErrBlocked is for a path whose way, or place, is taken by another kind of thing.
	ErrBlocked = errors.New("a file or link is where a directory must be, or the reverse")
)

// Writer puts files into a directory tree. Each is made under a temporary name,
// for the agent's user alone, and gets its real name only when it is complete, on
// the disk, and has its attributes. No link is ever followed.
type Writer struct {
	root  string
	salt  string
	disk  *flusher
	guard func(abs string) error

	mu       sync.Mutex
	renamed  map[entry.Path]struct{} // directories whose new names are not on the disk yet
	unlocked map[entry.Path]uint32   // read-only directories, with the modes to put back
}

// NewWriter takes a root without links, which need not exist yet. Writers with
// different salts never share a temporary name. The guard may forbid a write. It is asked once
// the directory is open, so that an unmount cannot come between its answer and the write.
func NewWriter(root, salt string, guard func(abs string) error) *Writer {
	return &Writer{
		root: root, salt: salt, guard: guard, disk: &flusher{open: map[uint64]*syncRound{}},
		renamed: map[entry.Path]struct{}{}, unlocked: map[entry.Path]uint32{},
	}
}

func (w *Writer) abs(path entry.Path) string {
	return filepath.Join(w.root, filepath.FromSlash(string(path)))
}

// withDir does nothing about a directory that has gone.
func (w *Writer) withDir(path entry.Path, do func(*os.File) error) error {
	dir, err := openPlain(w.abs(path), forListing)
	if isAbsent(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer dir.Close()
	return do(dir)
}

// Mkdir makes a directory that has its attributes from its first instant. It is
// no error if one is there already. Whole reports whether all extended attributes were set.
func (w *Writer) Mkdir(path entry.Path, attrs entry.Attrs) (whole bool, err error) {
	if path == entry.Root {
		if err := w.guard(w.root); err != nil {
			return false, err
		}
		if err := os.MkdirAll(filepath.Dir(w.root), 0o755); err != nil {
			return false, err
		}
	}
	p, err := w.open(path)
	if err != nil {
		return false, err
	}
	defer p.dir.Close()
	if st, err := statAt(p.dir, p.name); err == nil && st.is(entry.ModeDir) {
		return true, nil
	} else if err == nil {
		return false, ErrBlocked
	}
	if err := p.create(func() error { return mkdirAt(p.dir, p.temp) }); err != nil {
		return false, err
	}
	dir, err := openPlain(filepath.Join(p.dir.Name(), p.temp), forListing)
	if err == nil {
		whole, err = applyAttrs(dir, attrs)
		dir.Close()
	}
	if err == nil {
		err = p.publish(false)
	}
	if err != nil {
		_ = p.removeTemp() // the next try would
	}
	return whole, err
}

// SetDir gives a directory that exists other attributes.
func (w *Writer) SetDir(path entry.Path, attrs entry.Attrs) (whole bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, unlocked := w.unlocked[path]; unlocked {
		w.unlocked[path], attrs.Mode = attrs.Mode, attrs.Mode|0o200
	}
	err = w.withDir(path, func(dir *os.File) error {
		if err = w.guard(dir.Name()); err == nil {
			whole, err = applyAttrs(dir, attrs)
		}
		return err
	})
	return whole, err
}

// Symlink returns the new link's entry.
func (w *Writer) Symlink(link *entry.Entry, target string, replace bool) (entry.Entry, error) {
	p, err := w.open(link.Path)
	if err != nil {
		return entry.Entry{}, err
	}
	defer p.dir.Close()
	if err := p.create(func() error { return symlinkAt(p.dir, p.temp, target) }); err != nil {
		return entry.Entry{}, err
	}
	if err = setLinkAttrs(p.dir, p.temp, link); err == nil {
		err = p.publish(replace)
	}
	if err != nil {
		_ = p.removeTemp() // the next try would
		return entry.Entry{}, err
	}
	st, err := statAt(p.dir, p.name)
	return st.entry(link.Path), err
}

// Remove takes away a file, a link or an empty directory. It is no error if that is
// not there, is not empty, or has made way for a directory.
func (w *Writer) Remove(path entry.Path) error {
	p, err := w.open(path)
	if errors.Is(err, entry.ErrAbsent) || errors.Is(err, ErrBlocked) {
		return nil
	} else if err != nil {
		return err
	}
	defer p.dir.Close()
	err = p.change(func() error { return removeAt(p.dir, p.name, path.IsDir()) })
	if isAbsent(err) || errors.Is(err, fs.ErrExist) || errors.Is(err, syscall.EISDIR) {
		return nil
	}
	return err
}
