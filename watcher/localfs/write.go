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

// Writer puts files into a directory tree. Each is made under a temporary name,
// for the agent's user alone, and gets its real name only when it is complete, on
// the disk, and has its attributes. No link is ever followed.
type Writer struct {
	root     string
	salt     string
	guard    func(abs string) error
	files    fileSyncer
	unsynced dirSet

	// names is held for writing while Respell has something under a temporary name, so that
	// other calls never take that for missing, and while the names of a hard-linked file change.
	names    sync.RWMutex
	observer NameObserver

	mu       sync.Mutex
	unlocked map[entry.Path]uint32 // read-only directories, with the modes to put back
}

// NewWriter takes a root without links, which need not exist yet. Writers with
// different salts never share a temporary name.
//
// The guard may forbid a write. It is asked once the directory is open, so that an
// unmount cannot come between its answer and the write.
func NewWriter(root, salt string, guard func(abs string) error) *Writer {
	return &Writer{root: root, salt: salt, guard: guard, observer: noObserver{}, unlocked: map[entry.Path]uint32{}}
}

func (w *Writer) abs(path entry.Path) string {
	return filepath.Join(w.root, filepath.FromSlash(string(path)))
}

// openGuarded opens a directory, unless the guard forbids a change to the target.
// The guard's answer comes first: on a disk that is away, everything seems to be missing.
func (w *Writer) openGuarded(abs string, why purpose, target string) (*os.File, error) {
	w.names.RLock()
	dir, err := openPlain(abs, why)
	w.names.RUnlock()
	if forbidden := w.guard(target); forbidden != nil {
		dir.Close() // a nil file allows it
		return nil, forbidden
	}
	return dir, err
}

// withDir does nothing about a directory that has gone.
func (w *Writer) withDir(abs string, use func(*os.File) error) error {
	dir, err := w.openGuarded(abs, forListing, abs)
	if isAbsent(err) {
		return nil
	}
	if err != nil {
		return err
	}
	defer dir.Close()
	return use(dir)
}

// Mkdir makes a directory that has its attributes from its first instant. It is
// no error if one is there already.
func (w *Writer) Mkdir(path entry.Path, attrs entry.Attrs) error {
	if path == entry.Root {
		if err := w.makeRootsParents(); err != nil {
			return err
		}
	}
	p, err := w.open(path)
	if err != nil {
		return err
	}
	defer p.close()
	if err := p.finishRespell(); err != nil {
		return err
	}
	if st, err := p.stat(); err == nil {
		if !st.is(entry.ModeDir) {
			return entry.ErrBlocked
		}
		return nil
	}
	if err := p.create(func() error { return mkdirAt(p.dir, p.temp) }); err != nil {
		return err
	}
	if err := p.publishDir(attrs); err != nil {
		_ = p.removeTemp() // if this fails, the next write of the path removes it
		return err
	}
	w.unsynced.add(w.abs(path))
	return nil
}

func (w *Writer) makeRootsParents() error {
	if err := w.guard(w.root); err != nil {
		return err
	}
	parent := filepath.Dir(w.root)
	existing := nearestExisting(parent)
	err := os.MkdirAll(parent, 0o755)
	for made := parent; made != existing; made = filepath.Dir(made) {
		w.unsynced.add(filepath.Dir(made))
	}
	return err
}

// nearestExisting is abs if something is there, or else the nearest directory above it.
func nearestExisting(abs string) string {
	for {
		_, err := os.Lstat(abs)
		parent := filepath.Dir(abs)
		if !errors.Is(err, fs.ErrNotExist) || parent == abs {
			return abs
		}
		abs = parent
	}
}

// SetDir gives a directory that exists other attributes.
func (w *Writer) SetDir(path entry.Path, attrs entry.Attrs) (xattrsLost bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, unlocked := w.unlocked[path]; unlocked {
		w.unlocked[path] = attrs.Mode
		attrs.Mode |= ownerWrite
	}
	err = w.withDir(w.abs(path), func(dir *os.File) error {
		xattrsLost, err = applyAttrs(dir, attrs)
		return err
	})
	w.unsynced.add(w.abs(path))
	return xattrsLost, err
}

// SetDirTime gives a directory its mtime. It is no error if none is there, or if it is not ours to change.
func (w *Writer) SetDirTime(path entry.Path, modTime entry.Time) error {
	p, err := w.open(path)
	if errors.Is(err, entry.ErrAbsent) || errors.Is(err, entry.ErrBlocked) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	if err != nil {
		return err
	}
	defer p.close()
	st, err := p.stat()
	if err == nil && st.is(entry.ModeDir) && st.modTime != modTime {
		err = setModTime(p.dir, p.name, modTime)
	}
	if isAbsent(err) || unsupported(err) {
		return nil
	}
	return err
}

// Symlink returns the new link's entry.
func (w *Writer) Symlink(link *entry.Entry, target string, replace bool) (entry.Entry, error) {
	p, err := w.open(link.Path)
	if err != nil {
		return entry.Entry{}, err
	}
	defer p.close()
	err = p.create(func() error { return symlinkAt(p.dir, p.temp, target) })
	if errors.Is(err, errors.ErrUnsupported) {
		return entry.Entry{}, entry.Refusal("the destination's file system cannot hold a link", "exclude it, or set symlinks: skip")
	}
	if err != nil {
		return entry.Entry{}, err
	}
	err = setLinkAttrs(p.dir, p.temp, link)
	if err == nil {
		err = p.publish(replace)
	}
	if err != nil {
		_ = p.removeTemp() // if this fails, the next write of the path removes it
		return entry.Entry{}, err
	}
	return p.entry()
}

// Remove takes away a file, a link or an empty directory. It is no error if that is
// not there, is not empty, or has made way for a directory.
func (w *Writer) Remove(path entry.Path) error {
	p, err := w.open(path)
	if errors.Is(err, entry.ErrAbsent) || errors.Is(err, entry.ErrBlocked) {
		return nil
	}
	if err != nil {
		return err
	}
	defer p.close()
	err = p.changeNames(func() error { return removeAt(p.dir, p.name, path.IsDir()) }, p.name)
	if err == nil {
		p.markUnsynced()
	}
	if isAbsent(err) || errors.Is(err, fs.ErrExist) || errors.Is(err, syscall.EISDIR) {
		return nil
	}
	return err
}
