package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

// place is where a path is, and where it is made first.
type place struct {
	path        entry.Path
	name, draft string
}

func (f *FileSystem) placeOf(p entry.Path) (place, error) {
	name, err := f.nameOf(p)
	draft := path.Join(path.Dir(name), entry.DraftName(f.salt, path.Base(name)))
	if p.IsDir() {
		draft += entry.FolderDraftSuffix
	}
	return place{path: p, name: name, draft: draft}, err
}

// at lends a session for a change at the path.
func (f *FileSystem) at(ctx context.Context, p entry.Path, use func(*session, place) error) error {
	where, err := f.placeOf(p)
	if err != nil {
		return err
	}
	return f.client.try(ctx, func(s *session) error { return use(s, where) })
}

// replaceDraft makes something under the temporary name, in place of whatever has it.
func (f *FileSystem) replaceDraft(s *session, at place, create func() error) error {
	return f.change(s, at, func() error {
		if err := create(); !errors.Is(err, entry.ErrExists) {
			return err
		}
		if err := s.delete(at.draft, true); err != nil {
			return err
		}
		return create()
	})
}

const (
	privateFolder = 0o700
	privateFile   = 0o600
)

func (f *FileSystem) Mkdir(ctx context.Context, dir entry.Path, attrs entry.Attrs) error {
	return f.at(ctx, dir, func(s *session, at place) error {
		st, err := s.stat(at.name)
		switch {
		case err == nil && !isFolder(st):
			return entry.ErrBlocked
		case !errors.Is(err, entry.ErrAbsent):
			return err
		}
		if dir == entry.Root {
			if err := s.makeParents(at.name); err != nil {
				return err
			}
		}
		err = f.draftFolder(s, at, attrs)
		if errors.Is(err, entry.ErrExists) || errors.Is(err, entry.ErrAbsent) {
			// Another worker of a fleet may have made it meanwhile, under the same temporary name.
			if _, statErr := s.statAs(at.name, dir); statErr == nil {
				return s.delete(at.draft, true)
			}
		}
		return err
	})
}

func (s *session) makeParents(name string) error {
	nearest, err := s.nearestFolder(path.Dir(name))
	if err != nil || nearest == path.Dir(name) {
		return err
	}
	return s.mkdir(path.Dir(name), 0o755, true)
}

func (f *FileSystem) draftFolder(s *session, at place, attrs entry.Attrs) error {
	if err := f.replaceDraft(s, at, func() error { return s.mkdir(at.draft, privateFolder, false) }); err != nil {
		return err
	}
	st, err := s.stat(at.draft)
	if err != nil {
		return err
	}
	if err := s.applyAttrs(at.draft, st, attrs); err != nil {
		return err
	}
	return f.change(s, at, func() error { return s.rename(at.draft, at.name, false) })
}

func (f *FileSystem) SetDir(ctx context.Context, dir entry.Path, attrs entry.Attrs) (xattrsLost bool, err error) {
	err = f.at(ctx, dir, func(s *session, at place) error {
		st, err := s.statAs(at.name, dir)
		if err != nil {
			return err
		}
		return f.unlocked.setAttrs(s, at.name, st, attrs)
	})
	if errors.Is(err, entry.ErrAbsent) || errors.Is(err, store.ErrDenied) {
		err = nil // it has gone, or is another user's
	}
	return attrs.Xattrs != "", err
}

func (f *FileSystem) SetDirTime(dir entry.Path, modTime entry.Time) error {
	err := f.client.do(pace.Impatient(context.Background()), func(s *session) error {
		st, err := f.lookUp(s, dir)
		if err != nil || int64(st.GetModificationTime()) == modTime.Std().UnixMilli() {
			return err
		}
		name := f.client.Location.nameOf(dir)
		err = s.setModTime(name, modTime)
		if !errors.Is(err, store.ErrDenied) || permissionOf(st)&ownerWrite != 0 {
			return err
		}
		// Even its owner needs the right to write for this.
		if err := s.setPermission(name, permissionOf(st)|ownerWrite); err != nil {
			return err
		}
		return cmp.Or(s.setModTime(name, modTime), s.setPermission(name, permissionOf(st)))
	})
	if errors.Is(err, entry.ErrAbsent) || errors.Is(err, store.ErrDenied) {
		return nil
	}
	return err
}

func (*FileSystem) Symlink(context.Context, *entry.Entry, string, bool) (entry.Ref, error) {
	return entry.Ref{}, entry.Refusal("HDFS cannot hold a link", "exclude it, or set symlinks to skip or follow")
}

func (*FileSystem) HardLink(context.Context, entry.Path, entry.Path, bool, func(*entry.Entry) bool) error {
	return fmt.Errorf("%w: %w", store.ErrNotLinked, errors.ErrUnsupported)
}

func (f *FileSystem) Move(ctx context.Context, from, to entry.Path, expect func(*entry.Entry) error) error {
	target, err := f.placeOf(to)
	if err != nil {
		return err
	}
	return f.at(ctx, from, func(s *session, source place) error {
		st, err := s.statAs(source.name, from)
		if err != nil {
			return err
		}
		if err := expect(new(entryOf(from, st))); err != nil {
			return err
		}
		return f.change(s, source, func() error {
			return f.change(s, target, func() error { return s.rename(source.name, target.name, true) })
		})
	})
}

// Respell only looks, since a name has one spelling here.
func (f *FileSystem) Respell(ctx context.Context, p entry.Path) (found entry.Entry, err error) {
	err = f.client.try(ctx, func(s *session) error {
		st, err := f.lookUp(s, p)
		if err == nil {
			found = entryOf(p, st)
		}
		return err
	})
	return found, err
}

// Remove does not use the trash.
func (f *FileSystem) Remove(ctx context.Context, p entry.Path) error {
	if Unfit(p) != "" {
		return nil
	}
	err := f.at(ctx, p, func(s *session, at place) error {
		if _, err := s.statAs(at.name, p); err != nil {
			return err
		}
		return f.change(s, at, func() error { return s.delete(at.name, false) })
	})
	if errors.Is(err, entry.ErrAbsent) || errors.Is(err, entry.ErrExists) {
		return nil
	}
	return err
}
