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

// locate gives the link-free name of path, which only differs when links are followed.
func (t *Tree) locate(path entry.Path) (string, error) {
	if t.Links != FollowLinks {
		return t.Abs(path), nil
	}
	target, err := filepath.EvalSymlinks(t.Abs(path))
	if errors.Is(err, syscall.ENAMETOOLONG) && path != entry.Root {
		// The system resolves no link this far down, so the name stands for itself.
		target, err = t.locate(path.Parent())
		return filepath.Join(target, filepath.Base(t.Abs(path))), err
	} else if err != nil {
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

// statTarget looks at what a link leads to. On failure the result is still a link.
func (t *Tree) statTarget(path entry.Path) (stat, error) {
	abs, err := t.locate(path)
	if err != nil {
		return stat{mode: entry.ModeLink}, err
	}
	return statPath(abs)
}
