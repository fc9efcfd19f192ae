package localfs

import (
	"errors"
	"io/fs"
	"os"
)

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
