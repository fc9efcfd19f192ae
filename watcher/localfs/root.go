package localfs

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"sync-agent/state/entry"
)

// RealPath resolves the links in as much of an absolute path as exists and answers.
func RealPath(abs string) string {
	resolved, _ := resolve(abs, defaultPatience)
	return resolved
}

// RealPathSoon is RealPath for the start of a job, which others may be waiting behind. It stops at a
// remote mount that takes more than a moment, and does not hold that against the mount.
func RealPathSoon(abs string, patience time.Duration) string {
	if len(remotes().byPoint) == 0 {
		return resolveExisting(abs)
	}
	near, mount := resolveUpToRemote(abs)
	if mount == nil {
		return near
	}
	result := make(chan string, 1)
	go func() {
		if resolved, err := resolve(near, patience); err == nil {
			result <- resolved
		}
	}()
	select {
	case resolved := <-result:
		return resolved
	case <-time.After(time.Second):
		return near
	}
}

// resolve fails only for a hung mount, and then leaves the rest of the path as it is.
func resolve(abs string, patience time.Duration) (string, error) {
	if len(remotes().byPoint) == 0 {
		return resolveExisting(abs), nil
	}
	return walkLinks(abs, func(name string) (string, error) {
		return Ask(RemoteAt(filepath.Dir(name)), patience, func() (string, error) { return readLinkOrNothing(name), nil })
	})
}

func resolveUpToRemote(abs string) (resolved string, mount *RemoteMount) {
	resolved, _ = walkLinks(abs, func(name string) (string, error) {
		if mount = RemoteAt(name); mount != nil {
			return "", mount.hungError()
		}
		return readLinkOrNothing(name), nil
	})
	return resolved, mount
}

// readLinkOrNothing is empty for anything but a link.
func readLinkOrNothing(abs string) string {
	if remotes().byPoint[abs] != nil {
		return ""
	}
	target, _ := os.Readlink(abs)
	return target
}

// walkLinks resolves one name at a time, so that each call is known to go to one mount.
func walkLinks(abs string, targetOf func(name string) (string, error)) (string, error) {
	const mostLinks = 40 // as in Linux
	resolved := "/"
	for rest, links := abs, 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(resolved, name)
		target, err := targetOf(next)
		if err != nil || links == mostLinks {
			return filepath.Join(next, rest), err
		}
		if target == "" {
			resolved = next
			continue
		}
		links++
		rest = target + "/" + rest
		if filepath.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved, nil
}

func resolveExisting(abs string) string {
	resolved, err := filepath.EvalSymlinks(abs)
	if err == nil {
		return resolved
	}
	if parent := filepath.Dir(abs); parent != abs {
		return filepath.Join(resolveExisting(parent), filepath.Base(abs))
	}
	return abs
}

// Top is the folder that the tree is in now: its Root, unless a link has been flipped since.
func (t *Tree) Top() string {
	if top := t.top.Load(); top != nil {
		return *top
	}
	return t.Root
}

// ErrBecameLink is for a Given path that had no link in it, and has one now.
var ErrBecameLink = errors.New("it has been replaced by a link")

// FollowGiven moves the tree to the folder that its Given path leads to now. A pass over a snapshot stays where it began.
func (t *Tree) FollowGiven(mayBecomeLink bool) error {
	if t.Given == "" || t.snapshot.Load() != nil {
		return nil
	}
	top, err := resolve(t.Given, t.Patience)
	if err != nil || top == t.Top() {
		return err
	}
	if t.Top() == t.Given && !mayBecomeLink {
		return ErrBecameLink
	}
	if t.CheckTop != nil {
		if err := t.CheckTop(top); err != nil {
			return err
		}
	}
	t.top.Store(&top)
	return nil
}

// describeLink notes where the Given path has led.
func (t *Tree) describeLink(d *directory, volume *entry.Volume) {
	if d.path == entry.Root && t.Given != "" {
		volume.Target = d.file.Name()
	}
}
