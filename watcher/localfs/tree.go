// Package localfs is the only code that touches users' trees.
//
// The agent runs as root among untrusted users, so every path is opened from the
// top without passing through any link; whatever is swapped in meanwhile, nothing
// outside the tree is read. No descriptor is kept between calls, which leaves the
// administrator free to unmount a source.
//
// A Tree reads: it lists (scan.go, dir.go) and opens (open.go). A Writer fills a
// destination under the same rule, and gives nothing its name before it is whole
// (write.go, draft.go, rename.go). The files named for a system hold all that differs.
package localfs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"sync-agent/state/entry"
	"sync-agent/watcher/filter"
)

type Options struct {
	Root       string // absolute
	Filter     *filter.Filter
	Links      LinkMode
	FollowInto []string // absolute folders, besides the root, that links may lead into
	// Span is what a scan lists, by the keys that Naming gives.
	Span   entry.Span
	Naming entry.Naming
	// Revalidate makes Open bypass the kernel's cache of attributes. On a FUSE mount that
	// folds names, each spelling has a cache of its own, which misses writes under another.
	Revalidate bool
}

// Tree reads one directory tree.
type Tree struct {
	Options
	snapshot atomic.Pointer[snapshot] // nil unless one is read in place of the root
}

// New resolves the links in the paths that the administrator gave, once: later
// no link is trusted. The root need not exist yet.
func New(opts Options) *Tree {
	opts.Root = RealPath(opts.Root)
	followInto := make([]string, len(opts.FollowInto))
	for i, dir := range opts.FollowInto {
		followInto[i] = RealPath(dir)
	}
	opts.FollowInto = followInto
	return &Tree{Options: opts}
}

// RealPath resolves the links in as much of an absolute path as exists.
func RealPath(abs string) string {
	resolved, err := filepath.EvalSymlinks(abs)
	if err == nil {
		return resolved
	}
	if parent := filepath.Dir(abs); parent != abs {
		return filepath.Join(RealPath(parent), filepath.Base(abs))
	}
	return abs
}

// Under gives the path of abs within root, if it is there.
func Under(root, abs string) (entry.Path, bool) {
	if abs == root {
		return entry.Root, true
	}
	const separator = string(filepath.Separator)
	rest, ok := strings.CutPrefix(abs, strings.TrimSuffix(root, separator)+separator)
	return entry.Path(filepath.ToSlash(rest)), ok
}

// Abs is the path's name on this machine.
func (t *Tree) Abs(path entry.Path) string {
	return filepath.Join(t.Root, filepath.FromSlash(string(path)))
}

// IsOwnFolder reports whether the agent has made the folder, to set files aside in. It makes such folders
// private, which tells them from those that users happen to have. One that is empty has only just been made.
func (t *Tree) IsOwnFolder(folder entry.Path) bool {
	isPrivate := func(abs string) bool {
		info, err := os.Lstat(abs)
		return err == nil && info.IsDir() && info.Mode().Perm() == 0o700
	}
	abs := t.Abs(folder)
	return isPrivate(abs) && isEmpty(abs) || isPrivate(t.Abs(folder.Parent()+entry.Path(entry.KeptFolder)))
}

// IsEmpty reports whether the root is missing, or has no more than a new file system has.
func (t *Tree) IsEmpty() bool { return isEmpty(t.Root) }

func isEmpty(abs string) bool {
	dir, err := openPlain(abs, forListing)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	defer dir.Close()
	names, err := dir.Readdirnames(2)
	return errors.Is(err, io.EOF) || slices.Equal(names, []string{"lost+found"})
}
