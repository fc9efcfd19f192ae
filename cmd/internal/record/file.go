package record

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"sync-agent/configs"
	"sync-agent/state/entry"
)

// file appends lines to a path that other jobs and processes may append to, rotate
// or remove. Its older parts have fixed names, so that they can be kept out of a
// source that holds them, and so that the pattern NAME* finds them.
type file struct {
	path string
	open *os.File
	info fs.FileInfo // of open
}

// append writes the line to path in one piece, having rotated the file if it would pass limit.
func (f *file) append(path string, line []byte, limit int64) error {
	size, err := f.openCurrent(path)
	if err != nil {
		return err
	}
	var rotateErr error
	isFull := limit > 0 && size > 0 && size+int64(len(line)) > limit
	if isFull {
		rotateErr = f.rotate() // the line is still written: better a long file than a lost line
		if _, err := f.openCurrent(path); err != nil {
			return err
		}
	}
	if _, err := f.open.Write(line); err != nil {
		return err
	}
	return rotateErr
}

// openCurrent makes sure that the open file is the one at the path now, and returns its size.
func (f *file) openCurrent(path string) (size int64, err error) {
	there, err := os.Lstat(path)
	if err == nil && f.open != nil && os.SameFile(there, f.info) {
		return there.Size(), nil
	}
	f.close()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return 0, err
	}
	// No link is followed: the folder may be one that other users can write to.
	open, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		open, err = reopen(path)
	}
	if err != nil {
		return 0, err
	}
	info, err := open.Stat()
	if err != nil {
		open.Close()
		return 0, err
	}
	*f = file{path: path, open: open, info: info}
	return f.info.Size(), nil
}

func reopen(path string) (*os.File, error) {
	there, err := os.Lstat(path)
	if err != nil {
		return nil, err
	}
	if !there.Mode().IsRegular() {
		return nil, notRegular(path)
	}
	open, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	if err := claim(open, there); err != nil {
		open.Close()
		return nil, err
	}
	return open, nil
}

// claim makes the file private, unless it was swapped for another between the check and the open.
func claim(open *os.File, checked fs.FileInfo) error {
	opened, err := open.Stat()
	if err != nil {
		return err
	}
	if !os.SameFile(checked, opened) {
		return notRegular(open.Name())
	}
	return open.Chmod(0o600)
}

func notRegular(path string) error {
	return entry.Refusal(path+" is not a regular file", "name a file, not a link, a folder or a device")
}

// rotate moves each part on by one name, unless another writer has just done so.
func (f *file) rotate() error {
	f.close()
	lock := flock.New(configs.RotationLock(f.path))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if there, err := os.Lstat(f.path); err != nil || !os.SameFile(there, f.info) {
		return nil
	}
	names := configs.Rotations(f.path)
	for age := len(names) - 1; age > 0; age-- {
		if err := os.Rename(names[age-1], names[age]); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (f *file) close() {
	if f.open != nil {
		f.open.Close()
		f.open = nil
	}
}
