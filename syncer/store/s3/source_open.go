package s3

import (
	"context"
	"errors"
	"io"
	"net/http"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// smallObject is the size up to which opening an object fetches it too, in one request.
const smallObject = 128 * kib

func (s *Source) Open(ctx context.Context, path entry.Path, size int64) (*store.Content, error) {
	b := s.Bucket
	key := entry.Key(path)
	if s.Filter.Check(path) != "" || s.skips(key) {
		return nil, entry.ErrExcluded
	}
	if b.fullKey(key) == "" {
		return nil, entry.ErrAbsent
	}
	head, held, err := s.describe(ctx, entry.Ref{Key: key}, size)
	if err == nil && head.Size <= 0 && b.runs(seaweedFS) {
		err = b.checkNotJustAFolder(ctx, key)
	}
	if errors.Is(err, store.ErrNotFound) {
		if err := b.checkMissing(ctx, key); err != nil {
			return nil, err
		}
		return nil, entry.ErrAbsent
	}
	if err != nil {
		return nil, err
	}
	if path.IsDir() {
		head.Size = max(head.Size, 0) // servers on file systems may state none for a folder
	}
	return s.contentOf(head, head.Ref(), held)
}

// OpenVersion opens exactly that object among the versions of its key, or fails with entry.ErrAbsent.
// One that has no version ID on record, as from before the bucket kept versions, is looked up by its ETag.
func (s *Source) OpenVersion(ctx context.Context, object entry.Ref, size int64) (_ *store.Content, err error) {
	if object.VersionID == "" {
		object.VersionID, err = s.Bucket.findVersion(ctx, object)
		if err != nil {
			return nil, err
		}
	}
	object.Noncurrent = true
	head, held, err := s.describe(ctx, object, size)
	switch {
	case errors.Is(err, store.ErrDenied):
		return nil, entry.WithCure(err, "grant these credentials s3:GetObjectVersion")
	case isUnknownVersion(err):
		return nil, entry.ErrAbsent
	case err != nil:
		return nil, err
	case !entry.SameETag(head.ETag, object.ETag):
		return nil, entry.ErrAbsent // the server ignores version IDs, or has put other bytes under this one
	}
	return s.contentOf(head, object, held)
}

// checkNotJustAFolder is for SeaweedFS. It answers a GET of "a", and any request for "a/", as for an empty
// object while it has a folder of that name, which it keeps for a while after the last object has gone.
func (b *Bucket) checkNotJustAFolder(ctx context.Context, key entry.Key) error {
	if !entry.Path(key).IsDir() {
		_, err := b.head(ctx, key, noExpectation)
		return err
	}
	hasKeys, err := b.hasKeysUnder(ctx, b.fullKey(key))
	if err == nil && !hasKeys {
		return store.ErrNotFound
	}
	return err
}

// describe reads an object's headers. If it is listed as small, its bytes come with them.
func (s *Source) describe(ctx context.Context, object entry.Ref, listedSize int64) (head *store.Head, held []byte, err error) {
	b := s.Bucket
	key := object.Key
	expected := expectation{etag: object.ETag, size: listedSize}
	isSmall := listedSize >= 0 && listedSize <= smallObject && !entry.Path(key).IsDir()
	if s.HeadOnly || !isSmall {
		head, err = b.headVersion(ctx, object, expected)
		return head, nil, err
	}
	get := request{method: http.MethodGet, query: versionQuery(object), header: b.checksumMode()}
	err = b.do(ctx, b.readOperation(b.fullKey(key), expected, get, func(r *reply) error {
		head = b.headOf(key, r)
		held = nil
		if head.Size < 0 || head.Size > smallObject {
			return nil
		}
		held = make([]byte, head.Size)
		return r.fill(held)
	}))
	lacksSize := err == nil && head.Size < 0
	if !lacksSize && !errors.Is(err, store.ErrArchived) {
		return head, held, err
	}
	head, err = b.headVersion(ctx, object, expected)
	if err != nil {
		return nil, nil, err
	}
	head.Archived = true // thaw finds out whether it really is
	return head, nil, nil
}

func (s *Source) contentOf(head *store.Head, object entry.Ref, held []byte) (*store.Content, error) {
	if head.Size < 0 {
		return nil, entry.Refusal("the server describes it with no size", proxyCure)
	}
	if flaw := implausible(head.Size, head.ETag); flaw != "" {
		return nil, entry.Refusal("the server describes it with "+flaw, proxyCure)
	}
	version := head.AsEntry()
	version.MetaSum = head.Meta.Sum()
	bytes := &objectBytes{bucket: s.Bucket, version: version, object: object, held: held}
	content := &store.Content{
		Entry:     version,
		Bytes:     bytes,
		Meta:      &head.Meta,
		Checksums: head.Checksums,
		Origin:    s.Bucket.Origin(head.Ref(), head.Size),

		ETagIsContent: !head.OpaqueETag,
		ETagIsSure:    s.Bucket.hasSureETag(head),
		FirstPartSize: bytes.firstPartSize,
	}
	content.Origin.JustSeen = true
	if held == nil {
		content.Stream = bytes.stream
	} else {
		content.Done = func(int64, int64) { bytes.held = nil }
	}
	// Other tools leave a stale MD5 behind when they copy metadata onto new bytes.
	if sum := head.Meta.MD5(); sum != nil && head.Meta.User[store.MetaWriter] != "" {
		content.Checksums = append(content.Checksums, entry.Checksum{Algorithm: entry.MD5, Sum: sum})
	}
	hasUnreadBytes := held == nil && head.Size > 0
	if head.Archived && hasUnreadBytes && !s.Bucket.provider.InstantArchive {
		content.Thaw = func(ctx context.Context) error { return s.thaw(ctx, bytes) }
	}
	return content, nil
}

// objectBytes reads one version of an object.
type objectBytes struct {
	bucket  *Bucket
	version entry.Entry
	object  entry.Ref
	held    []byte // all of it, if it is small
}

func (o *objectBytes) ReadAt(ctx context.Context, p []byte, offset int64) error {
	if o.held != nil {
		copy(p, o.held[offset:])
		return nil
	}
	return readFailure(o.bucket.Read(ctx, o.object, p, offset))
}

func (o *objectBytes) stream(ctx context.Context, offset, size int64, receive func(io.Reader) error) error {
	_, err := o.bucket.getRange(ctx, o.bucket.fullKey(o.object.Key), o.object, offset, size, func(r *reply) error {
		if err := receive(r.stream); err != nil {
			return networkFailure(err)
		}
		return nil
	})
	return readFailure(err)
}

func (o *objectBytes) firstPartSize(ctx context.Context) (int64, error) {
	return o.bucket.firstPartSize(ctx, o.object)
}

// readFailure says what an error in reading an object means for a source.
func readFailure(err error) error {
	switch {
	case err == nil, errors.Is(err, store.ErrArchived):
		return err
	case errors.Is(err, store.ErrPrecondition), errors.Is(err, store.ErrNotFound):
		return entry.ErrChanged
	}
	// Only the text goes on: a denial here must not pass for the destination's.
	return &entry.Failure{Class: entry.ClassOf(err), Err: errors.New("read the source: " + err.Error()), Cure: entry.CureOf(err)}
}

// Current needs no request: every read is pinned to this version.
func (o *objectBytes) Current() (entry.Entry, error) { return o.version, nil }
func (o *objectBytes) Close() error                  { return nil }
