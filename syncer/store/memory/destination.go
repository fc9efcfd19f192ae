package memory

import (
	"context"
	"slices"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// pageSize is how many objects a listing gives at a time.
const pageSize = 1000

func (s *Store) Key(e *entry.Entry, meta *store.Meta) (entry.Key, error) {
	if !s.opts.Traits.Hierarchical {
		if meta != nil {
			return entry.Key(e.Path), nil
		}
		return entry.Naming{}.Key(e), nil
	}
	path := string(e.Path)
	if meta != nil && meta.Attrs().Mode&entry.ModeType == entry.ModeLink {
		path = strings.TrimSuffix(path, store.LinkSuffix)
	}
	for name := range strings.SplitSeq(string(entry.Path(path).Bare()), "/") {
		if path != "" && (name == "" || name == "." || name == "..") {
			return "", entry.Refusal(`it has an empty name, "." or ".." in it`, "exclude it")
		}
	}
	return entry.Key(path), nil
}

func (s *Store) List(ctx context.Context, visit func([]entry.Object) error) error {
	return s.hooked(ctx, List, "", func() error {
		for page := range slices.Chunk(s.snapshot(), pageSize) {
			objects := make([]entry.Object, len(page))
			for i, object := range page {
				objects[i] = object.listed()
			}
			if err := visit(objects); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Store) Head(ctx context.Context, key entry.Key) (*store.Head, error) {
	var head *store.Head
	err := s.hooked(ctx, Head, key, func() error {
		head = s.Stat(key)
		if head == nil {
			return store.ErrNotFound
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return head, nil
}

func (s *Store) Read(ctx context.Context, ref entry.Ref, p []byte, offset int64) error {
	return s.do(ctx, Read, ref.Key, func() error {
		found, err := s.findExactly(ref.Key, ref.ETag)
		if err != nil {
			return err
		}
		if ref.VersionID != "" && ref.VersionID != found.versionID {
			return store.ErrPrecondition
		}
		piece, err := rangeOf(found.body, offset, int64(len(p)))
		copy(p, piece)
		return err
	})
}

// rangeOf fails as a bucket does for a range that the object does not have.
func rangeOf(body string, offset, size int64) (string, error) {
	if offset+size > int64(len(body)) {
		return "", store.ErrPrecondition
	}
	return body[offset : offset+size], nil
}

func (s *Store) Put(ctx context.Context, target store.Target, body store.Body) (store.Written, error) {
	return s.create(ctx, Put, target, func() (string, error) { return receive(body) })
}

// create writes an object in one piece. Its bytes are fetched without the lock, since they may come from this store.
func (s *Store) create(ctx context.Context, op Op, target store.Target, fetch func() (string, error)) (store.Written, error) {
	var written store.Written
	err := s.hooked(ctx, op, target.Key, func() error {
		body, err := fetch()
		if err != nil {
			return err
		}
		return s.locked(func() error {
			written, err = s.write(target, body, md5Hex(body))
			return err
		})
	})
	if err != nil {
		return store.Written{}, err
	}
	return written, nil
}

func (s *Store) Origin(ref entry.Ref, size int64) *store.Origin {
	return &store.Origin{Account: s.account.name, Bucket: s.name, Key: string(ref.Key), ETag: ref.ETag, Size: size}
}

func (s *Store) CanCopy(from *store.Origin) bool {
	return s.opts.Limits.MaxCopySize > 0 && from.Account == s.account.name
}

func (s *Store) Copy(ctx context.Context, target store.Target, from *store.Origin) (store.Written, error) {
	return s.create(ctx, Copy, target, func() (string, error) {
		if from.Size > s.opts.Limits.MaxCopySize {
			return "", rejected("the object is too large to copy in one request")
		}
		return s.bytesOf(from)
	})
}

// bytesOf reads the source of a copy, which may be in a sibling store.
func (s *Store) bytesOf(from *store.Origin) (string, error) {
	if !s.CanCopy(from) {
		return "", rejected("the store cannot copy that object")
	}
	s.account.mu.Lock()
	holder := s.account.stores[from.Bucket]
	s.account.mu.Unlock()

	holder.mu.Lock()
	defer holder.mu.Unlock()
	found, err := holder.findExactly(entry.Key(from.Key), from.ETag)
	if err != nil {
		return "", err
	}
	return found.body, nil
}

func (s *Store) Move(ctx context.Context, head *store.Head, to entry.Key) error {
	return s.do(ctx, Move, head.Key, func() error {
		found, err := s.findExactly(head.Key, head.ETag)
		if err != nil {
			return err
		}
		if s.opts.Traits.Hierarchical && isFolder(head.Key) {
			return rejected("a folder cannot be moved")
		}
		if _, err := s.write(store.Target{Key: to, Meta: found.meta}, found.body, found.etag); err != nil {
			return err
		}
		if s.fold(to) != s.fold(head.Key) {
			s.remove(head.Key)
		}
		return nil
	})
}

func (s *Store) Delete(ctx context.Context, key entry.Key) error {
	return s.do(ctx, Delete, key, func() error {
		s.remove(key)
		return nil
	})
}
