package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/watcher/filter"
)

// smallObject is the size up to which opening an object fetches it too, in one request.
const smallObject = 128 * kib

// Source reads a bucket. Its paths are the keys as they are.
type Source struct {
	*Bucket
	Filter *filter.Filter
	// HeadOnly is for when the bytes will likely not be needed here.
	HeadOnly bool
	Thaw     bool
	// SkipReserved leaves out the keys in the agent's own folders.
	SkipReserved bool
}

// Check fails with store.ErrEmpty if the prefix has nothing: most likely a typo.
func (s *Source) Check(ctx context.Context) error {
	if err := s.Bucket.Check(ctx); err != nil {
		return err
	}
	first, err := s.first(ctx, s.opts.Prefix)
	if err != nil {
		return &entry.Failure{Class: entry.ThisEndpoint, Err: fmt.Errorf("list %s: %w", s.Bucket, err), Cure: entry.CureOf(err)}
	}
	if len(first.Contents) == 0 && !first.IsTruncated && s.opts.Prefix != "" {
		return entry.WithCure(fmt.Errorf("%w: %s", store.ErrEmpty, s.Bucket), "check the prefix; for a single object, name its folder and set includes")
	}
	return nil
}

func (b *Bucket) first(ctx context.Context, prefix string) (*listResult, error) {
	return b.fetch(pace.Impatient(ctx), &listing{prefix: prefix, pageSize: 1})
}

// Overlaps reports whether one location lies in the other. Two endpoints may be
// one server under two names, which then lists the very same object through both.
func (b *Bucket) Overlaps(ctx context.Context, other *Bucket) bool {
	ours, theirs := b.opts.Prefix, other.opts.Prefix
	if b.opts.Bucket != other.opts.Bucket || !strings.HasPrefix(ours, theirs) && !strings.HasPrefix(theirs, ours) {
		return false
	}
	if b.Endpoint() == other.Endpoint() {
		return true
	}
	here, err := b.first(ctx, ours)
	if err != nil || len(here.Contents) == 0 {
		return false
	}
	there, err := other.first(ctx, ours)
	if err != nil || len(there.Contents) == 0 {
		return false
	}
	a, z := here.Contents[0], there.Contents[0]
	// A copy made within the same second could look the same where times are whole.
	return a.ETag == z.ETag && a.LastModified.Equal(z.LastModified) && (a.LastModified.Nanosecond() != 0 || ours != theirs)
}

func entryOf(object *entry.Object) entry.Entry {
	modified := entry.Time{Sec: object.Modified.Unix()} // only listings have fractions
	return entry.Entry{Path: entry.Path(object.Key), Size: object.Size, ETag: strings.ToLower(object.ETag), ModTime: modified, ChangeTime: modified}
}

func (s *Source) skips(key entry.Key) bool { return s.SkipReserved && key.Reserved() }

func (s *Source) Scan(ctx context.Context, _ entry.Scope, visitor entry.Visitor) error {
	if s.Thaw {
		if err := s.announceThaw(ctx); err != nil {
			return err
		}
	}
	var warned atomic.Bool
	err := s.List(ctx, func(objects []entry.Object) error {
		objects = slices.DeleteFunc(objects, func(object entry.Object) bool { return s.skips(object.Key) })
		items := make([]entry.Item, len(objects))
		for i := range objects {
			if s.provider.reserves(s.opts.Prefix+string(objects[i].Key)) && s.opts.Pace.Observer != nil && !warned.Swap(true) {
				s.opts.Pace.Observer.Noticed(".dlsdata/ holds the blocks of OSS-HDFS, and a copy of them is no backup: mount the bucket with jindo-fuse and sync that folder")
			}
			if items[i].Entry = entryOf(&objects[i]); s.Filter.Judge(&items[i].Entry) != "" {
				items[i].Verdict = entry.Excluded
			}
		}
		return visitor.Visit(entry.Batch{Extent: entry.Piece, Items: items})
	})
	if err != nil {
		return err
	}
	return visitor.Complete(entry.Root, true)
}

func (s *Source) Open(ctx context.Context, path entry.Path, size int64) (*store.Content, error) {
	if s.Filter.Check(path) != "" || s.skips(entry.Key(path)) {
		return nil, entry.ErrExcluded
	}
	if s.opts.Prefix == "" && path == entry.Root {
		return nil, entry.ErrAbsent
	}
	bytes := &objectBytes{bucket: s.Bucket}
	head, err := s.look(ctx, entry.Key(path), bytes, !s.HeadOnly && size >= 0 && size <= smallObject && !path.IsDir())
	if errors.Is(err, store.ErrNotFound) {
		return nil, entry.ErrAbsent
	} else if err != nil {
		return nil, err
	}
	if path.IsDir() {
		head.Size = max(head.Size, 0) // servers on file systems may state none for a folder
	}
	if flaw := implausible(head.Size, head.ETag); flaw != "" {
		if head.Size < 0 {
			flaw = "no size"
		}
		return nil, entry.Refusal("the server describes it with "+flaw, "check any proxy between here and the endpoint")
	}
	bytes.etag, bytes.version = head.ETag, entryOf(&head.Object)
	bytes.version.MetaSum = head.Meta.Sum()
	content := &store.Content{
		Entry: bytes.version, Bytes: bytes, Meta: &head.Meta, Checksums: head.Checksums,
		Origin: s.Origin(head.Ref(), head.Size),
	}
	// Other tools leave a stale MD5 behind when they copy metadata onto new bytes.
	if sum := head.Meta.MD5(); sum != nil && head.Meta.User[store.MetaWriter] != "" {
		content.Checksums = append(content.Checksums, entry.Checksum{Algorithm: entry.MD5, Sum: sum})
	}
	if head.Archived && !s.provider.InstantArchive && bytes.held == nil && head.Size > 0 {
		content.Thaw = func(ctx context.Context) error { return s.thaw(ctx, bytes) }
	}
	return content, nil
}

// look reads an object's headers, and if it is small as expected, its bytes with them.
func (s *Source) look(ctx context.Context, key entry.Key, into *objectBytes, small bool) (head *store.Head, err error) {
	if !small {
		return s.head(ctx, key)
	}
	r := s.object(http.MethodGet, key)
	s.askForChecksums(r)
	err = s.call(ctx, r, func(reply *http.Response) error {
		if head = headOf(key, reply); head.Size < 0 || head.Size > smallObject {
			return nil
		}
		held := make([]byte, head.Size)
		if _, err := io.ReadFull(reply.Body, held); err != nil {
			return networkFailure(err)
		}
		into.held = held
		return nil
	})
	if errors.Is(err, store.ErrArchived) || err == nil && head.Size < 0 {
		if head, err = s.head(ctx, key); err == nil {
			head.Archived = true // thaw finds out
		}
	}
	return head, err
}

// objectBytes reads one version of an object.
type objectBytes struct {
	bucket  *Bucket
	version entry.Entry
	etag    string
	held    []byte // all of it, if it is small
}

func (o *objectBytes) ReadAt(ctx context.Context, p []byte, offset int64) error {
	if o.held != nil {
		copy(p, o.held[offset:])
		return nil
	}
	err := o.bucket.Read(ctx, entry.Ref{Key: entry.Key(o.version.Path), ETag: o.etag}, p, offset)
	if errors.Is(err, store.ErrPrecondition) || errors.Is(err, store.ErrNotFound) {
		return entry.ErrChanged
	} else if err != nil && !errors.Is(err, store.ErrArchived) {
		// Only the text goes on: a denial here must not pass for the destination's.
		return &entry.Failure{Class: entry.ClassOf(err), Err: errors.New("read the source: " + err.Error()), Cure: entry.CureOf(err)}
	}
	return err
}

// Current needs no request: every read is pinned to this version.
func (o *objectBytes) Current() (entry.Entry, error) { return o.version, nil }
func (o *objectBytes) Close() error                  { return nil }
