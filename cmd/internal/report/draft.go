package report

import (
	"bufio"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"

	"sync-agent/configs"
	"sync-agent/state/entry"
)

// Draft is a file of results. It gets its name only when
// it is whole, since half a list or half a report would be taken for all of it.
type Draft struct {
	// Console prints its results to the file.
	Console *Console
	path    string
	file    *os.File
}

// NewDraft makes the file readable by its owner alone: it names private files.
func NewDraft(path string) (*Draft, error) {
	if err := configs.CheckLocalPath("the file to write", path); err != nil {
		return nil, err
	}
	d := &Draft{path: path}
	info, err := os.Lstat(path)
	switch {
	case err != nil || info.Mode().IsRegular():
		d.file, err = createDraft(path)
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

// draftPrefix starts the names of the drafts of one file. With eight more digits, each is a temporary name that no job syncs.
func draftPrefix(path string) string {
	return fmt.Sprintf("%s%08x", entry.TempPrefix, crc32.ChecksumIEEE([]byte(filepath.Base(path))))
}

func createDraft(path string) (*os.File, error) {
	name := fmt.Sprintf("%s%08x", draftPrefix(path), rand.Uint32())
	return os.OpenFile(filepath.Join(filepath.Dir(path), name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

// RemoveLeftovers removes the drafts of this file that killed runs have left. They do no harm but by their size, so it cannot fail.
func (d *Draft) RemoveLeftovers() {
	folder, own := filepath.Split(d.Temporary())
	names, _ := fs.Glob(os.DirFS(filepath.Clean(folder)), draftPrefix(d.path)+"????????")
	for _, name := range names {
		if name != own && entry.Path(name).IsTemporary() {
			_ = os.Remove(filepath.Join(folder, name))
		}
	}
}

func isRegular(path string) bool {
	target, err := os.Stat(path)
	return err == nil && target.Mode().IsRegular()
}

// Temporary is the file's name until it is kept.
func (d *Draft) Temporary() string { return d.file.Name() }

// Flush reports whether all that was printed so far could be written.
func (d *Draft) Flush() error {
	if err := d.Console.Flush(); err != nil {
		return d.describe(err)
	}
	return nil
}

// Keep gives the file its name.
func (d *Draft) Keep() error {
	if err := d.finish(); err != nil {
		return d.describe(err)
	}
	return nil
}

func (d *Draft) finish() error {
	if err := d.Console.Flush(); err != nil {
		return err
	}
	if d.inPlace() {
		return d.file.Close()
	}
	if err := d.file.Sync(); err != nil {
		return err
	}
	if err := d.file.Close(); err != nil {
		return err
	}
	return os.Rename(d.Temporary(), d.path)
}

// inPlace is true for a pipe or a device.
func (d *Draft) inPlace() bool { return d.Temporary() == d.path }

// Discard does nothing after Keep.
func (d *Draft) Discard() {
	d.file.Close()
	if !d.inPlace() {
		_ = os.Remove(d.Temporary()) // it is gone if it was kept
	}
}

func (d *Draft) describe(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return entry.WithCure(fmt.Errorf("write %s: %w", d.path, err), "check its folder, the permissions and the free space")
}
