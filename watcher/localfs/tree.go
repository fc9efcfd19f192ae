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
	"time"

	"sync-agent/state/entry"
	"sync-agent/watcher/filter"
)

type Options struct {
	Root string // absolute
	// Given, if set, is the path that the user gave, and Root what it led to then. FollowGiven follows it anew.
	Given string
	// Patience is how long one call into a remote mount may take. Zero is the default.
	Patience   time.Duration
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
	// CheckTop, if set, may refuse a folder to which Given has come to lead.
	CheckTop func(abs string) error
	top      atomic.Pointer[string]   // nil until Given leads elsewhere
	snapshot atomic.Pointer[snapshot] // nil unless one is read in place of the root
}

// New resolves the links in the paths that the administrator gave. No other
// link is trusted. The root need not exist yet.
func New(opts Options) *Tree {
	if opts.Given == "" {
		opts.Root, _ = resolve(opts.Root, opts.Patience)
	}
	followInto := make([]string, len(opts.FollowInto))
	for i, dir := range opts.FollowInto {
		followInto[i] = RealPath(dir)
	}
	opts.FollowInto = followInto
	return &Tree{Options: opts}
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
	return filepath.Join(t.Top(), filepath.FromSlash(string(path)))
}

// IsOwnFolder reports whether the agent has made the folder, to set files aside in. It makes such folders
// private, which tells them from those that users happen to have. One that is empty has only just been made.
func (t *Tree) IsOwnFolder(folder entry.Path) bool {
	isPrivate := func(abs string) bool {
		info, err := os.Lstat(abs)
		return err == nil && info.IsDir() && info.Mode().Perm() == 0o700
	}
	abs := t.Abs(folder)
	own, err := Ask(RemoteAt(abs), t.Patience, func() (bool, error) {
		return isPrivate(abs) && isEmpty(abs) || isPrivate(t.Abs(folder.Parent()+entry.Path(entry.KeptFolder))), nil
	})
	return own || err != nil // what was set aside must not be sent on a guess
}

// IsEmpty reports whether the root is missing, or has no more than a new file system has.
func (t *Tree) IsEmpty() bool {
	top := t.Top()
	empty, _ := Ask(RemoteAt(top), t.Patience, func() (bool, error) { return isEmpty(top), nil })
	return empty
}

func isEmpty(abs string) bool {
	dir, err := openPlain(abs, forListing)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	defer dir.Close()
	names, err := dir.Readdirnames(2)
	return errors.Is(err, io.EOF) || slices.Equal(names, []string{"lost+found"})
}
