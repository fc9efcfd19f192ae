package memory

import (
	"slices"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// The methods in this file let a test act as another client would. The hook does not see them.

// Set stores an object without metadata.
func (s *Store) Set(key entry.Key, body string) entry.Ref {
	return s.SetWithMeta(key, body, store.Meta{})
}

// SetWithMeta panics if a hierarchical store has a file where the key needs a folder, or the reverse.
func (s *Store) SetWithMeta(key entry.Key, body string, meta store.Meta) entry.Ref {
	s.mu.Lock()
	defer s.mu.Unlock()
	written, err := s.write(store.Target{Key: key, Meta: meta}, body, md5Hex(body))
	if err != nil {
		panic(err)
	}
	return written.Ref
}

// Get returns an object's bytes.
func (s *Store) Get(key entry.Key) (body string, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if object := s.find(key); object != nil {
		return object.body, true
	}
	return "", false
}

// Stat is Head, with nil for a key that holds nothing.
func (s *Store) Stat(key entry.Key) *store.Head {
	s.mu.Lock()
	defer s.mu.Unlock()
	if object := s.find(key); object != nil {
		return s.headOf(object, key)
	}
	return nil
}

// Remove is Delete.
func (s *Store) Remove(key entry.Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.remove(key)
}

// Keys lists the keys in order, as they are spelled in the store.
func (s *Store) Keys() []entry.Key {
	var keys []entry.Key
	for _, object := range s.snapshot() {
		keys = append(keys, object.key)
	}
	return keys
}

// Files returns the bytes under each key that does not name a folder.
func (s *Store) Files() map[string]string {
	files := map[string]string{}
	for _, object := range s.snapshot() {
		if !isFolder(object.key) {
			files[string(object.key)] = object.body
		}
	}
	return files
}

// Uploads lists, in order, the key of each upload that is neither completed nor aborted.
func (s *Store) Uploads() []entry.Key {
	s.mu.Lock()
	defer s.mu.Unlock()
	var keys []entry.Key
	for _, upload := range s.uploads {
		keys = append(keys, upload.key)
	}
	slices.Sort(keys)
	return keys
}
