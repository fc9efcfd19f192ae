// Package localfs is the only code that touches users' trees.
//
// The agent runs as root among untrusted users, so every path is opened from the
// top without passing through any link; whatever is swapped in meanwhile, nothing
// outside the tree is read. No descriptor is kept between calls, which leaves the
// administrator free to unmount a source.
package localfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/watcher/filter"
)

// LinkMode is what a job does with symbolic links.
type LinkMode string

const (
	KeepLinks   LinkMode = "keep"
	SkipLinks   LinkMode = "skip"
	FollowLinks LinkMode = "follow"
)

type Options struct {
	Root       string // absolute
	Filter     *filter.Filter
	Links      LinkMode
	FollowInto []string // absolute folders, besides the root, that links may lead into
	// Span is what a scan lists, by the keys that Naming gives.
	Span   entry.Span
	Naming entry.Naming
}

// Tree reads one directory tree.
type Tree struct {
	Options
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

// Holds reports whether abs is dir or lies in it, also if dir has a second name
// there, as a bind mount or a file system that ignores case gives it.
func Holds(dir, abs string) bool {
	_, holds := Under(dir, abs)
	info, err := os.Stat(dir)
	for last := ""; err == nil && !holds && abs != last; last, abs = abs, filepath.Dir(abs) {
		above, err := os.Stat(abs)
		holds = err == nil && os.SameFile(info, above)
	}
	return holds
}

// Abs is the path's name on this machine.
func (t *Tree) Abs(path entry.Path) string {
	return filepath.Join(t.Root, filepath.FromSlash(string(path)))
}

// Volume identifies the file system at dir as a scan would report it.
func (t *Tree) Volume(dir entry.Path) (entry.Volume, error) {
	d, err := t.openDir(dir)
	if err != nil {
		return entry.Volume{}, err
	}
	defer d.Close()
	return d.volume()
}

// locate gives the link-free name of path, which only differs when links are followed.
func (t *Tree) locate(path entry.Path) (string, error) {
	if t.Links != FollowLinks {
		return t.Abs(path), nil
	}
	target, err := filepath.EvalSymlinks(t.Abs(path))
	if err != nil {
		// What lay behind a link that leads nowhere now cannot be said to be gone.
		for at := path; at != entry.Root; at = at.Parent() {
			if info, lstatErr := os.Lstat(t.Abs(at)); lstatErr == nil && info.Mode()&fs.ModeSymlink != 0 {
				if _, err := os.Stat(t.Abs(at)); err != nil {
					return "", entry.Refusal("the link leads nowhere: "+reason(err).Error(), "mend or exclude the link, or set symlinks: keep")
				}
			}
		}
		return "", err
	}
	if inside, ok := Under(t.Root, target); ok {
		if info, err := os.Lstat(target); err == nil && info.IsDir() && inside != entry.Root {
			inside += "/"
		}
		if why := t.Filter.Check(inside); why != "" {
			return "", excluded("its target is left out: " + why)
		}
		return target, nil
	}
	for _, allowed := range t.FollowInto {
		if _, ok := Under(allowed, target); ok {
			return target, nil
		}
	}
	return "", entry.Refusal("the link leads out of the source, to "+target,
		"add that folder to followInto, exclude the link, or set symlinks: keep")
}

// Exclusion is the error for a path that the job leaves out, with the reason.
type Exclusion struct{ Why filter.Exclusion }

func (e Exclusion) Error() string { return string(e.Why) }
func (e Exclusion) Unwrap() error { return entry.ErrExcluded }

func excluded(why filter.Exclusion) error { return Exclusion{Why: why} }

const (
	specialFile filter.Exclusion = "it is a socket, pipe or device"
	skippedLink filter.Exclusion = "it is a link, and symlinks is set to skip"
)

// describe turns the system's error into the one that the engine acts on.
func describe(action string, err error) error {
	switch {
	case errors.Is(err, entry.ErrExcluded), errors.Is(err, entry.ErrAbsent), entry.CureOf(err) != "":
		return err
	case isAbsent(err):
		return entry.ErrAbsent
	case errors.Is(err, fs.ErrPermission):
		return entry.WithCure(fmt.Errorf("%s: %w", action, reason(err)), "let the agent's user read it, or exclude it")
	}
	return entry.WithCure(fmt.Errorf("%s: %w", action, reason(err)), "check the file and its disk, or exclude it")
}

// reason drops the path from an error, since reports show the path beside it.
func reason(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
