package report

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"sync-agent/state/entry"
)

// Draft is a Console whose results go to a file. The file gets its name only when
// it is whole, since half a list or half a report would pass for all of it.
type Draft struct {
	*Console
	path string
	file *os.File
}

// NewDraft makes the file readable by its owner alone: it names private files.
func NewDraft(path string) (*Draft, error) {
	d := &Draft{path: path}
	info, err := os.Lstat(path)
	switch {
	case err != nil || info.Mode().IsRegular():
		d.file, err = os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".")
	case isRegular(path):
		return nil, entry.Refusal(path+" is a link", "name the file itself")
	default:
		d.file, err = os.OpenFile(path, os.O_WRONLY, 0) // a pipe or a device must not be replaced
	}
	if err != nil {
		return nil, d.describe(err)
	}
	d.Console = &Console{stdout: bufio.NewWriter(d.file), stderr: os.Stderr}
	return d, nil
}

func isRegular(path string) bool {
	target, err := os.Stat(path)
	return err == nil && target.Mode().IsRegular()
}

// Temporary is the file's name until it is kept.
func (d *Draft) Temporary() string { return d.file.Name() }

func (d *Draft) Keep() error {
	if d.Temporary() == d.path {
		return d.describe(cmp.Or(d.Flush(), d.file.Close()))
	}
	if err := cmp.Or(d.Flush(), d.file.Sync(), d.file.Close()); err != nil {
		return d.describe(err)
	}
	return d.describe(os.Rename(d.Temporary(), d.path))
}

// Discard does nothing after Keep.
func (d *Draft) Discard() {
	if d.file.Close(); d.Temporary() != d.path {
		_ = os.Remove(d.Temporary()) // it is gone if it was kept
	}
}

func (d *Draft) describe(err error) error {
	if err == nil {
		return nil
	} else if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return entry.WithCure(fmt.Errorf("write %s: %w", d.path, err), "check its folder, the permissions and the free space")
}
