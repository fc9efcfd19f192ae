package rig

import (
	"encoding/binary"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const (
	KiB = 1 << 10
	MiB = 1 << 20
)

// LinkSuffix ends the name under which a symbolic link is stored.
const LinkSuffix = ".rclonelink"

// LongAgo is a time for a file that is older than any object.
var LongAgo = time.Date(2001, 2, 3, 4, 5, 6, 0, time.UTC)

// Files maps relative paths to contents, spelled as in a bucket: "NAME.rclonelink" is a link and holds
// its target, and "DIR/" is a directory.
type Files map[string]string

// Random returns size bytes that depend only on the seed.
func Random(seed uint64, size int) string {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	content := make([]byte, size)
	_, _ = rand.NewChaCha8(key).Read(content) // It never fails.
	return string(content)
}

// RandomFiles returns count files of the given size, ten to a directory.
func RandomFiles(seed uint64, count, size int) Files {
	files := Files{}
	for i := range count {
		files[fmt.Sprintf("d%03d/f%04d", i/10, i)] = Random(seed<<32+uint64(i), size)
	}
	return files
}

// EmptyFiles returns count empty files in one directory.
func EmptyFiles(dir string, count int) Files {
	files := Files{}
	for i := range count {
		files[fmt.Sprintf("%s/%d", dir, i)] = ""
	}
	return files
}

// Diff says, a line per path, how got departs from f. It is empty if they are equal.
func (f Files) Diff(got Files) string {
	var lines []string
	for name, want := range f {
		if content, found := got[name]; !found {
			lines = append(lines, fmt.Sprintf("%q is missing", name))
		} else if content != want {
			lines = append(lines, fmt.Sprintf("%q holds %s, want %s", name, excerpt(content), excerpt(want)))
		}
	}
	for name := range got {
		if _, wanted := f[name]; !wanted {
			lines = append(lines, fmt.Sprintf("%q is extra", name))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func excerpt(content string) string { return fmt.Sprintf("%.32q (%d bytes)", content, len(content)) }

// Without returns the files other than those named.
func (f Files) Without(names ...string) Files {
	rest := maps.Clone(f)
	maps.DeleteFunc(rest, func(name, _ string) bool { return slices.Contains(names, name) })
	return rest
}

// Tree is a directory of a test.
type Tree struct {
	Root string
	t    testing.TB
}

// NewTree writes files, which may be nil, into a new directory.
func NewTree(t testing.TB, files Files) *Tree {
	t.Helper()
	tree := TreeAt(t, Dir(t))
	tree.Write(files)
	return tree
}

// TreeAt stands for a directory that exists already.
func TreeAt(t testing.TB, root string) *Tree { return &Tree{Root: root, t: t} }

// Path returns the full path of a name in the tree.
func (tr *Tree) Path(name string) string { return filepath.Join(tr.Root, name) }

// Write creates files with their parents. A file that exists is rewritten in place.
func (tr *Tree) Write(files Files) {
	tr.t.Helper()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		Must(tr.t, os.MkdirAll(filepath.Dir(tr.Path(name)), 0o755))
		if link, isLink := strings.CutSuffix(name, LinkSuffix); isLink {
			tr.Remove(link)
			Must(tr.t, os.Symlink(files[name], tr.Path(link)))
		} else if strings.HasSuffix(name, "/") {
			Must(tr.t, os.MkdirAll(tr.Path(name), 0o755))
		} else {
			Must(tr.t, os.WriteFile(tr.Path(name), []byte(files[name]), 0o644))
		}
	}
}

// Remove deletes a name and all beneath it.
func (tr *Tree) Remove(name string) {
	tr.t.Helper()
	Must(tr.t, os.RemoveAll(tr.Path(name)))
}

func (tr *Tree) Rename(from, to string) {
	tr.t.Helper()
	Must(tr.t, os.Rename(tr.Path(from), tr.Path(to)))
}

// Swap exchanges two names in one step.
func (tr *Tree) Swap(a, b string) {
	tr.t.Helper()
	Must(tr.t, Swap(tr.Path(a), tr.Path(b)))
}

// Swap exchanges two paths in one step.
func Swap(a, b string) error {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
}

// Append adds text to a file that exists.
func Append(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.WriteString(text)
	return err
}

func (tr *Tree) SetModTime(name string, modified time.Time) {
	tr.t.Helper()
	Must(tr.t, os.Chtimes(tr.Path(name), time.Time{}, modified))
}

// Has reports whether anything has that name.
func (tr *Tree) Has(name string) bool {
	tr.t.Helper()
	_, err := os.Lstat(tr.Path(name))
	if os.IsNotExist(err) {
		return false
	}
	Must(tr.t, err)
	return true
}

func (tr *Tree) Chmod(name string, mode fs.FileMode) {
	tr.t.Helper()
	Must(tr.t, os.Chmod(tr.Path(name), mode))
}

// Files reads the tree's regular files and links. Directories, special files and the ReservedFolder are left out.
func (tr *Tree) Files() Files {
	tr.t.Helper()
	files, err := tr.Read()
	Must(tr.t, err)
	return files
}

// Read is Files for a tree that may be changing.
func (tr *Tree) Read() (Files, error) {
	files := Files{}
	err := filepath.WalkDir(tr.Root, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, tr.Root+"/")
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == ReservedFolder && path != tr.Root:
			return fs.SkipDir
		case entry.Type() == fs.ModeSymlink:
			files[name+LinkSuffix], err = os.Readlink(path)
		case entry.Type().IsRegular():
			var content []byte
			content, err = os.ReadFile(path)
			files[name] = string(content)
		}
		return err
	})
	return files, err
}

// AwaitSteady lets the time pass in which the agent does not trust a small file's stat, and so looks at it once more.
func (tr *Tree) AwaitSteady() { time.Sleep(100 * time.Millisecond) }
