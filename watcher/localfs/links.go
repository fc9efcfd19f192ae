package localfs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"sync-agent/state/entry"
)

// LinkMode is what a job does with symbolic links.
type LinkMode string

const (
	KeepLinks   LinkMode = "keep"
	SkipLinks   LinkMode = "skip"
	FollowLinks LinkMode = "follow"
)

// locate gives the path's absolute name without links. Only where links are followed does that differ from readAt.
func (t *Tree) locate(path entry.Path) (string, error) {
	if t.Links != FollowLinks {
		return t.readAt(path), nil
	}
	target, err := filepath.EvalSymlinks(t.Abs(path))
	if errors.Is(err, syscall.ENAMETOOLONG) && path != entry.Root {
		// The system resolves no link this far down, so the name stands for itself.
		parent, err := t.locate(path.Parent())
		return filepath.Join(parent, filepath.Base(t.Abs(path))), err
	}
	if err != nil {
		if broken := t.brokenLinkTo(path); broken != nil {
			return "", broken
		}
		return "", err
	}
	if err := t.checkTarget(target); err != nil {
		return "", err
	}
	return target, nil
}

// brokenLinkTo fails if a link on the way to the path leads nowhere. What lay behind
// such a link cannot be said to be gone: its disk may only be unmounted.
func (t *Tree) brokenLinkTo(path entry.Path) error {
	for ; path != entry.Root; path = path.Parent() {
		info, err := os.Lstat(t.Abs(path))
		if err != nil || info.Mode()&fs.ModeSymlink == 0 {
			continue
		}
		if _, err := os.Stat(t.Abs(path)); err != nil {
			return entry.Refusal("the link leads nowhere: "+reason(err).Error(), "mend or exclude the link, or set symlinks: keep")
		}
	}
	return nil
}

// checkTarget keeps a link from leading out of the allowed folders, or round an exclude.
func (t *Tree) checkTarget(target string) error {
	if path, inside := Under(t.Top(), target); inside {
		if info, err := os.Lstat(target); err == nil && info.IsDir() && path != entry.Root {
			path += "/"
		}
		if why := t.Filter.Check(path); why != "" {
			return excluded("its target is left out: " + why)
		}
		return nil
	}
	for _, allowed := range t.FollowInto {
		if _, inside := Under(allowed, target); inside {
			return nil
		}
	}
	return entry.Refusal("the link leads out of the source, to "+target,
		"add that folder to followInto, exclude the link, or set symlinks: keep")
}

// statTarget looks at what a link leads to. If the link cannot be followed, the result says that it is a link.
func (t *Tree) statTarget(path entry.Path) (stat, error) {
	return Ask(t.RemoteOf(path), t.Patience, func() (stat, error) {
		abs, err := t.locate(path)
		if err != nil {
			return stat{mode: entry.ModeLink}, err
		}
		return statPath(abs)
	})
}
