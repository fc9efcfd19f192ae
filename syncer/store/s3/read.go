package s3

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

const proxyCure = "check any proxy between here and the endpoint"

// readOperation is a GET or a HEAD of a key with its prefix.
func (b *Bucket) readOperation(key string, expected expectation, r request, read func(*reply) error) *operation {
	return b.byHand(&operation{
		key:     key,
		streams: r.method == http.MethodGet,
		vet:     func(ctx context.Context, good *reply) (bool, error) { return b.vetObject(ctx, key, expected, good) },
	}, r, read)
}

func (b *Bucket) headOperation(key string) *operation {
	return b.readOperation(key, noExpectation, request{method: http.MethodHead}, nil)
}

func (b *Bucket) Read(ctx context.Context, object entry.Ref, p []byte, offset int64) error {
	return b.read(ctx, b.fullKey(object.Key), object, p, offset)
}

func (b *Bucket) read(ctx context.Context, fullKey string, object entry.Ref, p []byte, offset int64) error {
	if len(p) == 0 {
		return nil
	}
	_, err := b.readRange(ctx, fullKey, object, p, offset)
	return err
}

// ReadFirst is Read from the start, into a p that is not empty. It also tells what Head would, but for the checksums.
func (b *Bucket) ReadFirst(ctx context.Context, object entry.Ref, p []byte) (*store.Head, error) {
	r, err := b.readRange(ctx, b.fullKey(object.Key), object, p, 0)
	if err != nil {
		return nil, err
	}
	head := b.headOf(object.Key, r)
	head.Size = r.objectSize()
	head.Checksums = nil // they may be those of the range
	return head, nil
}

func (b *Bucket) readRange(ctx context.Context, fullKey string, object entry.Ref, p []byte, offset int64) (*reply, error) {
	return b.getRange(ctx, fullKey, object, offset, int64(len(p)), func(r *reply) error { return r.fill(p) })
}

// getRange calls read with each reply that has that range of exactly that object.
func (b *Bucket) getRange(
	ctx context.Context, fullKey string, object entry.Ref, offset, size int64, read func(*reply) error,
) (*reply, error) {
	span := fmt.Sprintf("%d-%d", offset, offset+size-1)
	get := request{method: http.MethodGet, header: http.Header{"Range": {"bytes=" + span}}}
	switch {
	case object.Noncurrent:
		get.query = versionQuery(object)
	case object.ETag != "":
		get.header["If-Match"] = []string{quoted(object.ETag)}
	case object.VersionID != "":
		// Only as a last resort, since ordinary credentials may not read versions.
		get.query = url.Values{"versionId": {object.VersionID}}
	default:
		return nil, entry.Refusal("the server gives it no ETag, so its ranges cannot be tied to one version",
			"write it anew through the server's S3 interface, or sync the server's own directory")
	}
	expected := expectation{etag: object.ETag, size: entry.UnknownSize}
	op := b.readOperation(fullKey, expected, get, func(r *reply) error {
		// Not every server honours the condition or the range.
		if !r.describes(object) {
			return errChanged
		}
		isRange := strings.HasPrefix(r.header.Get("Content-Range"), "bytes "+span+"/")
		startsWithRange := r.status == http.StatusOK && offset == 0 && r.length >= size
		if !isRange && !startsWithRange {
			return entry.Refusal("the server did not answer with the range that was asked for", proxyCure)
		}
		return read(r)
	})
	op.size = size
	err := b.do(ctx, op)
	return op.reply, err
}

// describes reports whether the reply is about exactly that object.
func (r *reply) describes(object entry.Ref) bool {
	if object.ETag == "" {
		return versionOf(r.header) == object.VersionID
	}
	return entry.SameETag(r.etag(), object.ETag)
}

func (b *Bucket) Head(ctx context.Context, key entry.Key) (*store.Head, error) {
	head, err := b.head(ctx, key, noExpectation)
	if err != nil {
		return nil, err
	}
	if err := b.checkSpelling(ctx, key); err != nil {
		return nil, err
	}
	return head, nil
}

// head takes it on trust that the server has not answered for another spelling of the key.
func (b *Bucket) head(ctx context.Context, key entry.Key, expected expectation) (*store.Head, error) {
	return b.headVersion(ctx, entry.Ref{Key: key}, expected)
}

// headVersion looks at the key's current object, unless the reference is to a noncurrent one.
func (b *Bucket) headVersion(ctx context.Context, object entry.Ref, expected expectation) (*store.Head, error) {
	head := request{method: http.MethodHead, query: versionQuery(object), header: b.checksumMode()}
	op := b.readOperation(b.fullKey(object.Key), expected, head, nil)
	if err := b.do(ctx, op); err != nil {
		return nil, err
	}
	return b.headOf(object.Key, op.reply), nil
}

// firstPartSize is zero if the server will not say. One that ignores the question gives the whole object's size.
func (b *Bucket) firstPartSize(ctx context.Context, object entry.Ref) (int64, error) {
	query := url.Values{"partNumber": {"1"}}
	maps.Copy(query, versionQuery(object))
	expected := expectation{etag: object.ETag, size: entry.UnknownSize}
	ask := request{method: http.MethodHead, query: query}
	if b.runs(seaweedFS) { // it ignores the question in a HEAD
		ask.method = http.MethodGet
	}
	op := b.readOperation(b.fullKey(object.Key), expected, ask, nil)
	// Servers refuse this in many ways, a lasting 500 among them. Only other faults are waited out.
	err := b.do(pace.Impatient(ctx), op)
	if errors.Is(err, pace.ErrUnreachable) && statusOf(err) != http.StatusInternalServerError {
		if err = b.do(ctx, op); err != nil {
			return 0, err
		}
	}
	if err != nil {
		return 0, context.Cause(ctx)
	}
	return op.reply.length, nil
}

// checksumMode asks for an object's checksums, unless the provider may refuse that.
func (b *Bucket) checksumMode() http.Header {
	if b.provider.Checksum != entry.CRC64NVME && b.provider.Name != generic {
		return nil
	}
	return http.Header{"X-Amz-Checksum-Mode": {"ENABLED"}}
}

func (b *Bucket) headOf(key entry.Key, r *reply) *store.Head {
	modified, _ := http.ParseTime(r.header.Get("Last-Modified")) // without one it is as old as can be
	meta := metaOf(r.header)
	meta.Storage = b.storageOf(r.header)
	b.noteTags(&meta, key, r.header)
	return &store.Head{
		Object: entry.Object{
			Key:       key,
			Size:      r.length,
			ETag:      r.etag(),
			Modified:  modified,
			Archived:  needsThaw(r.header) && !b.provider.InstantArchive,
			VersionID: versionOf(r.header),
		},
		Meta:       meta,
		Checksums:  checksumsOf(r.header),
		OpaqueETag: hasOpaqueETag(r.header),
	}
}

// implausible says what is wrong with a size and an ETag that no object can have, or is empty.
func implausible(size int64, etag string) string {
	const maxETagBytes = 256
	switch {
	case size < 0 || size > store.MaxObjectBytes:
		return fmt.Sprintf("a size of %d bytes", size)
	case len(etag) > maxETagBytes || strings.ContainsFunc(etag, unicode.IsControl):
		return fmt.Sprintf("the ETag %.64q", etag)
	}
	return ""
}
