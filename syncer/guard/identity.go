package guard

import (
	"cmp"
	"errors"

	"sync-agent/state/entry"
	"sync-agent/watcher/localfs"
)

// isBareNewRoot reports whether the root is empty, and may be another folder than the recorded one.
// It looks without the lock, since the look may hang.
func (s *Source) isBareNewRoot(found entry.Volume) bool {
	s.mu.Lock()
	known := s.known[entry.Root]
	s.mu.Unlock()
	moved := found.Target != known.Target || found.Inode != known.Inode
	return moved && s.opts.Tree != nil && s.opts.Tree.IsEmpty()
}

// isFlipped reports whether a link in the source's path has been pointed elsewhere. A folder that
// has been replaced by a link is a swap: whoever can do that must not choose what the agent reads.
func (s *Source) isFlipped(known, found entry.Volume) bool {
	if found.Target == "" || found.Target == s.opts.Tree.Given {
		return false
	}
	return s.wasLink(known) && s.formerTop(known) != found.Target
}

func (s *Source) formerTop(known entry.Volume) string { return cmp.Or(known.Target, s.opts.FirstTop) }

func (s *Source) wasLink(known entry.Volume) bool { return s.formerTop(known) != s.opts.Tree.Given }

func (s *Source) volumeAt(top entry.Path, accept bool) (entry.Volume, error) {
	if top == entry.Root {
		if err := s.followLinks(accept); err != nil {
			return entry.Volume{}, err
		}
	}
	return s.opts.Tree.Volume(top)
}

// followLinks does so only once in a one-off run, which then reads one release and not parts of two.
func (s *Source) followLinks(accept bool) error {
	s.mu.Lock()
	known, recorded := s.known[entry.Root]
	staysPut := s.followed && !s.announcing
	s.mu.Unlock()
	if staysPut {
		return nil
	}
	err := s.opts.Tree.FollowGiven(accept || !recorded || s.wasLink(known))
	if errors.Is(err, localfs.ErrBecameLink) {
		return entry.WithCure(err, "put it back, or if the change is meant, "+s.opts.AcceptCure)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.followed = err == nil
	return err
}

func isSameFolder(known, found entry.Volume, bare bool) bool {
	if known.Name != "" && found.Name != "" {
		return known.Name == found.Name && (known.Inode == found.Inode || !bare)
	}
	return found.FileSystem == known.FileSystem && found.Inode == known.Inode
}

// place is the folder as users know it.
func (s *Source) place(dir entry.Path) string {
	if s.opts.Tree == nil {
		return s.opts.FirstTop + "/" + string(dir)
	}
	return s.opts.Tree.Abs(dir)
}
