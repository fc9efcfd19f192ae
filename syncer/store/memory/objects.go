package memory

import (
	"cmp"
	"crypto/md5"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"time"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// object never changes once it is in the store, so it may be read without the lock.
type object struct {
	key       entry.Key
	body      string
	meta      store.Meta
	etag      string
	versionID string
	serial    uint64
	modified  time.Time
}

// folderETag is that of every folder in a hierarchical store.
const folderETag = "directory"

func isFolder(key entry.Key) bool { return entry.Path(key).IsDir() }

func md5Hex(body string) string {
	sum := md5.Sum([]byte(body))
	return hex.EncodeToString(sum[:])
}

// cloneMeta never returns nil maps, since callers add to what they are given.
func cloneMeta(meta store.Meta) store.Meta {
	clone := store.Meta{Headers: map[string]string{}, User: map[string]string{}}
	maps.Copy(clone.Headers, meta.Headers)
	maps.Copy(clone.User, meta.User)
	return clone
}

func (o *object) listed() entry.Object {
	return entry.Object{Key: o.key, Size: int64(len(o.body)), ETag: o.etag, Modified: o.modified}
}

// snapshot returns the objects in the order of their keys.
func (s *Store) snapshot() []*object {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.objects), func(a, b *object) int { return cmp.Compare(a.key, b.key) })
}

// The methods below need the store's lock.

func (s *Store) fold(key entry.Key) entry.Key { return s.opts.Folding.Fold(key) }

func (s *Store) find(key entry.Key) *object { return s.objects[s.fold(key)] }

// findExactly returns the object under the key if it has that ETag.
func (s *Store) findExactly(key entry.Key, etag string) (*object, error) {
	found := s.find(key)
	if found == nil {
		return nil, store.ErrNotFound
	}
	if !entry.SameETag(found.etag, etag) {
		return nil, store.ErrPrecondition
	}
	return found, nil
}

// headOf repeats the key that was asked for, as a server's reply does not tell its own spelling.
func (s *Store) headOf(o *object, key entry.Key) *store.Head {
	head := &store.Head{Object: o.listed(), Meta: cloneMeta(o.meta)}
	head.Key = key
	head.VersionID = o.versionID
	if algorithm := s.opts.Limits.Checksum; s.opts.Traits.KeepsMetadata && isCRC(algorithm) {
		head.Checksums = []entry.Checksum{ChecksumOf(algorithm, o.body)}
	}
	return head
}

// write stores an object. The ETag counts only if the store's ETags are content.
func (s *Store) write(target store.Target, body, etag string) (store.Written, error) {
	if err := s.checkWrite(target, body); err != nil {
		return store.Written{}, err
	}
	key, err := s.makeWay(target.Key)
	if err != nil {
		return store.Written{}, err
	}
	s.serial++
	made := &object{key: key, body: body, meta: cloneMeta(target.Meta), etag: etag, serial: s.serial, modified: s.opts.Now()}
	switch {
	case s.opts.Traits.Hierarchical && isFolder(key):
		made.etag = folderETag
	case !s.opts.Traits.ETagIsContent:
		made.etag = fmt.Sprintf("write-%d", s.serial)
	}
	if s.opts.Versioned {
		made.versionID = fmt.Sprintf("version-%d", s.serial)
	}
	if !s.opts.Traits.KeepsMetadata {
		made.meta = store.MetaOf(&store.Content{Entry: made.asFile()}, 0)
	}
	s.objects[s.fold(key)] = made
	return store.Written{Ref: entry.Ref{Key: target.Key, ETag: made.etag, VersionID: made.versionID}}, nil
}

func (s *Store) checkWrite(target store.Target, body string) error {
	limits := s.opts.Limits
	switch {
	case int64(len(body)) > limits.MaxObjectSize:
		return rejected("the object is too large")
	case limits.MetadataBytes > 0 && metadataBytes(target.Meta) > limits.MetadataBytes:
		return rejected("the metadata is too large")
	case !s.meets(target):
		return store.ErrPrecondition
	}
	return nil
}

func metadataBytes(meta store.Meta) (size int) {
	for name, value := range meta.User {
		size += len(name) + len(value)
	}
	return size
}

// meets reports whether the target's condition lets the write go ahead.
func (s *Store) meets(target store.Target) bool {
	if !s.opts.Traits.Conditional {
		return target.IfETag == "" || !target.Strict
	}
	if s.opts.Traits.Hierarchical && isFolder(target.Key) {
		return true // it may have been made for a file in it a moment ago
	}
	present := s.find(target.Key)
	if present == nil {
		return target.IfETag == ""
	}
	return !target.IfAbsent && (target.IfETag == "" || entry.SameETag(present.etag, target.IfETag))
}

// remove leaves a hierarchical store's folder alone unless it is empty.
func (s *Store) remove(key entry.Key) {
	if s.opts.Traits.Hierarchical && isFolder(key) && len(s.below(key)) > 0 {
		return
	}
	delete(s.objects, s.fold(key))
}

func rejected(why string) error {
	return entry.WithCure(fmt.Errorf("%w: %s", store.ErrRejected, why), "exclude it")
}
