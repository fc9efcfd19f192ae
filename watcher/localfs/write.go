package localfs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"sync-agent/state/entry"
)

// TempPrefix starts the name of whatever is still being written.
const TempPrefix = ".sync-agent-"

// NoID leaves an owner or a group as it is.
const NoID = 1<<32 - 1

var (
	ErrExists = errors.New("something has appeared under that name")
	// ErrBlocked is for a path whose way, or place, is taken by another kind of thing.
	ErrBlocked = errors.New("a file or link is where a directory must be, or the reverse")
)

// Writer puts files into a directory tree. Each is made under a temporary name,
// for the agent's user alone, and gets its real name only when it is complete, on
// the disk, and has its attributes. No link is ever followed.
type Writer struct {
	root string
	salt string
	disk *syncer

	mu       sync.Mutex
	renamed  map[entry.Path]struct{} // directories whose new names are not on the disk yet
	unlocked map[entry.Path]uint32   // read-only directories, with the modes to put back
}

// NewWriter takes a root without links, which need not exist yet. Writers with
// different salts never share a temporary name.
func NewWriter(root, salt string) *Writer {
	return &Writer{
		root: root, salt: salt, disk: &syncer{open: map[uint64]*syncRound{}},
		renamed: map[entry.Path]struct{}{}, unlocked: map[entry.Path]uint32{},
	}
}

func (w *Writer) abs(path entry.Path) string {
	return filepath.Join(w.root, filepath.FromSlash(string(path)))
}

// place is a name in an open directory.
type place struct {
	*Writer
	dir        *os.File
	dirPath    entry.Path
	name, temp string
}

// open fails with entry.ErrAbsent if the path's directory is not there.
func (w *Writer) open(path entry.Path) (*place, error) {
	abs := w.abs(path)
	dir, err := openPlain(filepath.Dir(abs), forLookup)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, entry.ErrAbsent
	case isAbsent(err):
		return nil, ErrBlocked
	case err != nil:
		return nil, err
	}
	name := filepath.Base(abs)
	// The same name each time, so that what a kill leaves behind is cleared by the next try.
	temp := fmt.Sprintf("%s%016x", TempPrefix, xxh3.HashString(w.salt+"/"+name))
	return &place{Writer: w, dir: dir, dirPath: path.Parent(), name: name, temp: temp}, nil
}

// change runs something that adds or removes a name, if need be after making a
// read-only directory of ours writable until Relock.
func (p *place) change(do func() error) error {
	err := do()
	if errors.Is(err, fs.ErrPermission) && p.unlock() == nil {
		err = do()
	}
	return err
}

func (p *place) unlock() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	dir, err := openPlain(p.dir.Name(), forListing)
	if err != nil {
		return err
	}
	defer dir.Close()
	st, err := statOf(dir)
	if err != nil || st.mode&0o200 != 0 || p.dir.Name() != p.abs(p.dirPath) {
		return err
	}
	if err = setMode(dir, st.mode|0o200); err == nil {
		p.unlocked[p.dirPath] = st.mode
	}
	return err
}

// Relock gives read-only directories their modes back.
func (w *Writer) Relock() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	var errs []error
	for path, mode := range w.unlocked {
		errs = append(errs, w.withDir(path, func(dir *os.File) error { return setMode(dir, mode) }))
	}
	clear(w.unlocked)
	return errors.Join(errs...)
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

// create makes something under the temporary name.
func (p *place) create(makeTemp func() error) error {
	return p.change(func() error {
		err := makeTemp()
		if errors.Is(err, fs.ErrExist) {
			if err = p.removeTemp(); err == nil {
				err = makeTemp()
			}
		}
		return err
	})
}

func (p *place) removeTemp() error {
	if removeAt(p.dir, p.temp, false) == nil {
		return nil
	}
	return removeAt(p.dir, p.temp, true)
}

// publish gives the temporary thing its name.
func (p *place) publish(replace bool) error {
	err := p.change(func() error { return renameAt(p.dir, p.temp, p.name, replace) })
	if err != nil {
		if st, statErr := statAt(p.dir, p.name); statErr == nil && st.is(entry.ModeDir) && replace {
			return ErrBlocked
		} else if errors.Is(err, fs.ErrExist) {
			return ErrExists
		}
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.renamed[p.dirPath] = struct{}{}
	return nil
}

// Flush makes the names given so far survive a power cut. One sync of a directory serves many files.
func (w *Writer) Flush() error {
	w.mu.Lock()
	dirs := w.renamed
	w.renamed = map[entry.Path]struct{}{}
	w.mu.Unlock()
	for path := range dirs {
		// Some file systems cannot sync a directory, and some directories we may not read.
		err := w.withDir(path, (*os.File).Sync)
		if err != nil && !unsupported(err) {
			return fmt.Errorf("sync %s: %w", w.abs(path), err)
		}
	}
	return nil
}

// Mkdir makes a directory that has its attributes from its first instant. It is
// no error if one is there already. Whole reports whether all extended attributes were set.
func (w *Writer) Mkdir(path entry.Path, attrs entry.Attrs) (whole bool, err error) {
	if path == entry.Root {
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
		whole, err = applyAttrs(dir, attrs)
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
	if err := cmp.Or(setLinkAttrs(p.dir, p.temp, link), p.publish(replace)); err != nil {
		_ = p.removeTemp() // the next try would
		return entry.Entry{}, err
	}
	st, err := statAt(p.dir, p.name)
	return st.entry(link.Path), err
}

// Remove takes away a file, a link or an empty directory. One that is not there, or not empty, is no error.
func (w *Writer) Remove(path entry.Path) error {
	p, err := w.open(path)
	if errors.Is(err, entry.ErrAbsent) || errors.Is(err, ErrBlocked) {
		return nil
	} else if err != nil {
		return err
	}
	defer p.dir.Close()
	err = p.change(func() error { return removeAt(p.dir, p.name, path.IsDir()) })
	if isAbsent(err) || errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// Unfit says why a path cannot be a name below a directory, or is empty if it can.
func Unfit(path entry.Path) string {
	if path == entry.Root {
		return ""
	}
	for name := range strings.SplitSeq(string(path.Bare()), "/") {
		switch {
		case name == "" || name == "." || name == "..":
			return `it has an empty name, "." or ".." in it`
		case len(name) > 255:
			return "a name in it has more than 255 bytes"
		case strings.HasPrefix(name, TempPrefix):
			return "names that start with " + TempPrefix + " are the agent's temporary files"
		case strings.ContainsAny(name, "\x00"+string(filepath.Separator)) || !filepath.IsLocal(name):
			return "this system does not allow such a name"
		}
	}
	return ""
}

// applyAttrs never gives more access than attrs do. What cannot be set, for lack of
// rights or of support, narrows the mode instead.
func applyAttrs(file *os.File, attrs entry.Attrs) (whole bool, err error) {
	ownerSet, groupSet, err := setOwner(file, attrs.UID, attrs.GID)
	if err != nil {
		return false, err
	}
	mode := attrs.Mode
	if !ownerSet {
		mode &^= 0o4000
	}
	if !groupSet {
		mode &^= 0o2000 | 0o070&^(mode<<3) // another group gets no more than anyone
	}
	unset, err := setXattrs(file, attrs.Xattrs)
	if err != nil {
		return false, err
	}
	if unset.ACLs() != "" {
		mode &^= 0o077
	}
	if err := setMode(file, mode); err != nil && !unsupported(err) {
		return false, err
	}
	return unset == "", nil
}
