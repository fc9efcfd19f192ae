package hdfs

import (
	"context"
	"errors"
	"path"
	"sync"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

const ownerWrite = 0o200

// unlockedFolders are the read-only folders that have been opened for a write. The superuser needs none.
type unlockedFolders struct {
	mu          sync.Mutex
	permissions map[string]uint32 // to put back, by name
}

// change runs something that adds or removes a name at the place. If that is
// denied, it makes a read-only folder of ours writable until Relock, and tries again.
func (f *FileSystem) change(s *session, at place, do func() error) error {
	err := do()
	if !errors.Is(err, store.ErrDenied) {
		return err
	}
	// The NameNode asks for the right to write in the nearest thing that exists, before it looks at what that is.
	folder, folderErr := s.stat(path.Dir(at.name))
	switch {
	case folderErr != nil:
		return folderErr
	case !isFolder(folder):
		return entry.ErrBlocked
	case at.path == entry.Root: // the folder above it is not ours to change
		return err
	case f.unlocked.unlock(s, path.Dir(at.name)) != nil:
		return err
	}
	return do()
}

func (u *unlockedFolders) unlock(s *session, name string) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	st, err := s.stat(name)
	if err != nil || permissionOf(st)&ownerWrite != 0 {
		return err
	}
	if err := s.setPermission(name, permissionOf(st)|ownerWrite); err != nil {
		return err
	}
	if u.permissions == nil {
		u.permissions = map[string]uint32{}
	}
	u.permissions[name] = permissionOf(st)
	return nil
}

// setAttrs is applyAttrs for a folder that must stay writable if it has been unlocked.
func (u *unlockedFolders) setAttrs(s *session, name string, st *status, attrs entry.Attrs) error {
	permission, err := s.applyOwners(name, st, attrs)
	if err != nil {
		return err
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if _, unlocked := u.permissions[name]; unlocked {
		u.permissions[name] = permission
		permission |= ownerWrite
	}
	if permission == permissionOf(st) {
		return nil
	}
	return s.setPermission(name, permission)
}

// Relock leaves those folders for the next call for which it fails.
func (f *FileSystem) Relock() error {
	u := &f.unlocked
	u.mu.Lock()
	defer u.mu.Unlock()
	for name, permission := range u.permissions {
		err := f.client.try(context.Background(), func(s *session) error { return s.setPermission(name, permission) })
		if err != nil && !errors.Is(err, entry.ErrAbsent) {
			return err
		}
		delete(u.permissions, name)
	}
	return nil
}
