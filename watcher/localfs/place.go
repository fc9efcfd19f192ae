package localfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/zeebo/xxh3"

	"sync-agent/state/entry"
)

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
	switch forbidden := w.guard(abs); {
	case forbidden != nil:
		dir.Close() // which a nil file allows
		return nil, forbidden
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
	if path.IsDir() {
		temp += ".d" // a file of this name may be on its way at the same time
	}
	return &place{Writer: w, dir: dir, dirPath: path.Parent(), name: name, temp: temp}, nil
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
