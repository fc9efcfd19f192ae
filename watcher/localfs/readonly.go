package localfs

import (
	"errors"
	"io/fs"
	"os"
)

// change runs something that adds or removes a name. If that is not permitted, it
// makes a read-only directory of ours writable until Relock, and tries again.
func (p *place) change(do func() error) error {
	return changeIn(func() error {
		p.writer.names.RLock()
		defer p.writer.names.RUnlock()
		return do()
	}, p)
}

// changeIn is change for something that may concern several directories.
func changeIn(do func() error, places ...*place) error {
	err := do()
	if !errors.Is(err, fs.ErrPermission) {
		return err
	}
	for _, p := range places {
		if p.unlock() != nil {
			return err
		}
	}
	return do()
}

func (p *place) unlock() error {
	w := p.writer
	if p.dir.Name() != w.abs(p.path.Parent()) {
		return nil // the directory above the root is not ours to change
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.withDir(p.dir.Name(), func(dir *os.File) error {
		st, err := statOf(dir)
		if err != nil || st.mode&ownerWrite != 0 {
			return err
		}
		if err := setMode(dir, st.mode|ownerWrite); err != nil {
			return err
		}
		w.unlocked[p.path.Parent()] = st.mode
		return nil
	})
}

// Relock gives read-only directories their modes back. Those for which that fails
// are left for the next call.
func (w *Writer) Relock() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	var errs []error
	for path, mode := range w.unlocked {
		if err := w.withDir(w.abs(path), func(dir *os.File) error { return setMode(dir, mode) }); err != nil {
			errs = append(errs, err)
			continue
		}
		delete(w.unlocked, path)
		w.unsynced.add(w.abs(path))
	}
	return errors.Join(errs...)
}
