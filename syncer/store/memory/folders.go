package memory

import (
	"context"
	"errors"
	"slices"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// ErrBlocked is how a hierarchical store refuses a file and a folder of one name.
var ErrBlocked = errors.New("a file or link is where a directory must be, or the reverse")

func (s *Store) Folders() store.Folders {
	if !s.opts.Traits.Hierarchical {
		return nil
	}
	return s
}

// makeWay makes the folders that a key needs, and returns the key as the store spells it.
// It needs the store's lock.
func (s *Store) makeWay(key entry.Key) (entry.Key, error) {
	if present := s.find(key); present != nil {
		return present.key, nil
	}
	if !s.opts.Traits.Hierarchical || key == "" {
		return key, nil
	}
	otherKind := key + "/"
	if isFolder(key) {
		otherKind = entry.Key(entry.Path(key).Bare())
	}
	if s.find(otherKind) != nil {
		return "", entry.WithCure(ErrBlocked, "remove what is in the way at the destination")
	}
	parent := entry.Key(entry.Path(key).Parent())
	if s.find(parent) == nil {
		if _, err := s.write(store.Target{Key: parent}, "", ""); err != nil {
			return "", err
		}
	}
	return s.find(parent).key + key[len(parent):], nil
}

// below returns what is in a folder, at any depth. It needs the store's lock.
func (s *Store) below(folder entry.Key) (objects []*object) {
	prefix := s.fold(folder)
	for folded, object := range s.objects {
		if folded != prefix && strings.HasPrefix(string(folded), string(prefix)) {
			objects = append(objects, object)
		}
	}
	return objects
}

func (s *Store) Prune(ctx context.Context, key entry.Key, spared func(entry.Path) bool) error {
	return s.hooked(ctx, Prune, key, func() error {
		for dir := entry.Path(key).Parent(); dir != entry.Root && !spared(dir); dir = dir.Parent() {
			if s.opts.Source != nil {
				if inSource, err := s.opts.Source.HasFolder(ctx, dir); inSource || err != nil {
					return err
				}
			}
			s.Remove(entry.Key(dir))
		}
		return nil
	})
}

func (s *Store) Clear(ctx context.Context, key entry.Key, spared func(entry.Path) bool) (free bool, err error) {
	mustStay := func(o *object) bool {
		return !s.opts.Traits.Hierarchical || !isFolder(o.key) || spared(entry.Path(o.key))
	}
	err = s.do(ctx, Clear, key, func() error {
		tree := s.below(key + "/")
		if top := s.find(key + "/"); top != nil {
			tree = append(tree, top)
		}
		free = !slices.ContainsFunc(tree, mustStay)
		if free {
			for _, folder := range tree {
				delete(s.objects, s.fold(folder.key))
			}
		}
		return nil
	})
	return free, err
}

func (s *Store) Respell(ctx context.Context, key entry.Key) (entry.Ref, error) {
	var ref entry.Ref
	err := s.do(ctx, Respell, key, func() error {
		found := s.find(key)
		if found == nil {
			return store.ErrNotFound
		}
		lastName := key[len(entry.Path(key).Parent()):]
		respelled := entry.Key(entry.Path(found.key).Parent()) + lastName
		affected := []*object{found}
		if isFolder(key) {
			affected = append(affected, s.below(key)...)
		}
		for _, old := range affected {
			renamed := *old
			renamed.key = respelled + old.key[len(found.key):]
			s.objects[s.fold(renamed.key)] = &renamed
		}
		ref = entry.Ref{Key: key, ETag: found.etag, VersionID: found.versionID}
		return nil
	})
	if err != nil {
		return entry.Ref{}, err
	}
	return ref, nil
}

// SyncAtFlush has nothing to do, since no power cut can undo a write to memory.
func (s *Store) SyncAtFlush(entry.Key) {}

// HardLink answers as a file system without hard links does.
func (s *Store) HardLink(context.Context, store.Target, entry.Ref) (store.Written, error) {
	return store.Written{}, errors.Join(store.ErrNotLinked, errors.ErrUnsupported)
}

// SetTime has nothing to do, since this store's folders have no times.
func (s *Store) SetTime(entry.Key, entry.Time) error { return nil }
