package s3

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/aws/smithy-go/encoding/httpbinding"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

func (b *Bucket) object(method string, key entry.Key) *request {
	return &request{method: method, key: b.opts.Prefix + string(key), header: http.Header{}}
}

// creation is a request that gives an object its metadata and storage settings.
func (b *Bucket) creation(method string, target store.Target) (*request, error) {
	r := &request{method: method, key: b.opts.Prefix + string(target.Key), header: make(http.Header, len(target.Meta.User)+4)}
	for name, value := range target.Meta.Headers {
		r.header[name] = []string{value}
	}
	for name, value := range target.Meta.User {
		r.header[metaPrefix+name] = []string{value}
	}
	for name, values := range r.header {
		if flaw := b.provider.headerFlaw(name, values[0]); flaw != "" && b.opts.DropLongHeaders {
			delete(r.header, name)
		} else if flaw != "" {
			return nil, entry.Refusal(fmt.Sprintf("%s cannot hold this object: %s", b.provider.Title, flaw),
				"change the header at the source, or set dropLongHeaders: true to store the object without it")
		}
	}
	for name, value := range map[string]string{
		"X-Amz-Storage-Class":                         b.opts.StorageClass,
		encryptionHeader:                              b.opts.ServerSideEncryption,
		"X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id": b.opts.KMSKeyID,
	} {
		if value != "" {
			r.header[name] = []string{value}
		}
	}
	return r, nil
}

const (
	metaPrefix       = "x-amz-meta-"
	encryptionHeader = "X-Amz-Server-Side-Encryption"
)

func (b *Bucket) Put(ctx context.Context, target store.Target, body store.Body) (string, error) {
	r, err := b.creation(http.MethodPut, target)
	if err != nil {
		return "", err
	}
	r.body, r.condition = body, target.Condition
	return b.send(ctx, r)
}

// send makes a request with a body and returns the ETag that acknowledges it.
func (b *Bucket) send(ctx context.Context, r *request) (etag string, err error) {
	err = b.call(ctx, r, func(reply *http.Response) error {
		etag = bare(reply.Header.Get("Etag"))
		return acknowledged(etag)
	})
	return etag, r.unmet(err)
}

// acknowledged keeps a 200 from some proxy or login page from passing as stored.
func acknowledged(etag string) error {
	if etag != "" {
		return nil
	}
	return &entry.Failure{Class: entry.Passing, Err: errors.New("the server's reply has no ETag"), Cure: "check that the endpoint is an S3 service"}
}

// unmet tells all that is known of why a write's condition failed.
func (r *request) unmet(err error) error {
	if r.condition.IfETag != "" && errors.Is(err, store.ErrNotFound) {
		err = fmt.Errorf("%w: %w", store.ErrPrecondition, err)
	}
	if r.condition.IfETag == "" && !r.copies() && errors.Is(err, store.ErrNotFound) {
		// OBS answers so to a write that names the bucket in its path.
		return entry.WithCure(err, "set provider, or addressing: virtual")
	}
	if r.tries > 1 && errors.Is(err, store.ErrPrecondition) {
		err = fmt.Errorf("%w: %w", store.ErrRepeated, err)
	}
	return err
}

func (b *Bucket) Origin(key entry.Key, etag string, size int64) *store.Origin {
	account := b.Endpoint() + " " + b.opts.AccessKeyID + " " + b.opts.Profile
	return &store.Origin{Account: account, Bucket: b.opts.Bucket, Key: b.opts.Prefix + string(key), ETag: etag, Size: size}
}

func (b *Bucket) CanCopy(from *store.Origin) bool {
	return !b.provider.NoPinnedCopy && from.Account == b.Origin("", "", 0).Account
}

func (b *Bucket) Copy(ctx context.Context, target store.Target, from *store.Origin) (string, error) {
	r, err := b.creation(http.MethodPut, target)
	if err != nil {
		return "", err
	}
	r.condition = target.Condition
	r.header.Set("X-Amz-Metadata-Directive", "REPLACE")
	if b.provider.Checksum == entry.CRC64NVME {
		r.header.Set("X-Amz-Checksum-Algorithm", "CRC64NVME")
	}
	return b.finish(ctx, copying(r, from))
}

// copying makes r take its bytes from exactly that version of an object.
func copying(r *request, from *store.Origin) *request {
	r.header.Set("X-Amz-Copy-Source", httpbinding.EscapePath("/"+from.Bucket+"/"+from.Key, false))
	r.header.Set("X-Amz-Copy-Source-If-Match", quoted(from.ETag))
	return r
}

// finish makes a request whose outcome comes in a document, after the status.
func (b *Bucket) finish(ctx context.Context, r *request) (etag string, err error) {
	err = b.call(ctx, r, func(reply *http.Response) error {
		etag, err = outcomeOf(reply)
		return err
	})
	return etag, r.unmet(err)
}

func outcomeOf(reply *http.Response) (etag string, err error) {
	var result struct {
		XMLName xml.Name
		ETag    string
		Code    string
		Message string
	}
	if err := decodeInto(&result)(reply); err != nil {
		return "", err
	}
	if result.XMLName.Local == "Error" {
		return "", (&Error{Status: http.StatusInternalServerError, Code: result.Code, Message: result.Message}).classify()
	}
	return bare(result.ETag), acknowledged(result.ETag)
}

func (b *Bucket) Delete(ctx context.Context, key entry.Key) error {
	if b.provider.reserves(b.opts.Prefix + string(key)) {
		return entry.Refusal(reserved, "exclude it")
	}
	err := b.call(ctx, b.object(http.MethodDelete, key), nil)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

func (b *Bucket) Head(ctx context.Context, key entry.Key) (head *store.Head, err error) {
	r := b.object(http.MethodHead, key)
	b.askForChecksums(r)
	err = b.call(ctx, r, func(reply *http.Response) error {
		head = headOf(key, reply)
		head.Archived = head.Archived && !b.provider.InstantArchive
		return nil
	})
	return head, err
}

func (b *Bucket) askForChecksums(r *request) {
	if b.provider.Checksum == entry.CRC64NVME || b.provider.Name == "generic" {
		r.header.Set("X-Amz-Checksum-Mode", "ENABLED")
	}
}

func (b *Bucket) Read(ctx context.Context, key entry.Key, etag string, p []byte, offset int64) error {
	if len(p) == 0 {
		return nil
	}
	span := fmt.Sprintf("%d-%d", offset, offset+int64(len(p))-1)
	r := b.object(http.MethodGet, key)
	r.download = int64(len(p))
	r.header.Set("Range", "bytes="+span)
	r.header.Set("If-Match", quoted(etag))
	return b.call(ctx, r, func(reply *http.Response) error {
		// Not every server honours the condition or the range.
		if !strings.EqualFold(bare(reply.Header.Get("Etag")), etag) {
			return entry.WithCure(store.ErrPrecondition, changed.cure)
		}
		whole := reply.StatusCode == http.StatusOK && offset == 0 && reply.ContentLength >= int64(len(p))
		if !whole && !strings.HasPrefix(reply.Header.Get("Content-Range"), "bytes "+span+"/") {
			return entry.Refusal("the server did not answer with the range that was asked for", "check any proxy between here and the endpoint")
		}
		if _, err := io.ReadFull(reply.Body, p); err != nil {
			return networkFailure(err)
		}
		return nil
	})
}

// keptHeaders are stored with an object, and travel with a copy of it.
var keptHeaders = []string{"Content-Type", "Content-Encoding", "Content-Disposition", "Content-Language", "Cache-Control", "Expires"}

func headOf(key entry.Key, reply *http.Response) *store.Head {
	header := reply.Header
	head := &store.Head{
		Object: entry.Object{Key: key, Size: reply.ContentLength, ETag: bare(header.Get("Etag"))},
		Meta:   store.Meta{Headers: map[string]string{}, User: map[string]string{}},
	}
	head.Modified, _ = http.ParseTime(header.Get("Last-Modified")) // without one it is as old as can be
	head.Archived = archived(header.Get("X-Amz-Storage-Class")) && !strings.Contains(header.Get("X-Amz-Restore"), `ongoing-request="false"`)
	head.Encrypted = header.Get("X-Amz-Server-Side-Encryption") != ""
	for _, name := range keptHeaders {
		if value := header.Get(name); value != "" {
			head.Meta.Headers[name] = value
		}
	}
	for name, values := range header {
		// Vendors answer with x-cos-meta-, x-oss-meta- and the like, too.
		vendor, field, ok := strings.Cut(strings.ToLower(name), "-meta-")
		if ok && strings.HasPrefix(vendor, "x-") && strings.Count(vendor, "-") == 1 {
			head.Meta.User[field] = strings.Join(values, ",")
		}
		if crc, err := strconv.ParseUint(values[0], 10, 64); err == nil && !ok && strings.HasSuffix(name, "-Crc64ecma") {
			head.Checksums = append(head.Checksums, entry.Checksum{Algorithm: entry.CRC64ECMA, Sum: binary.BigEndian.AppendUint64(nil, crc)})
		}
	}
	if crc := crcOf(header.Get(crcHeader)); crc.Algorithm != entry.NoChecksum {
		head.Checksums = append(head.Checksums, crc)
	}
	return head
}

func crcOf(encoded string) entry.Checksum {
	sum, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(sum) != 8 {
		return entry.Checksum{}
	}
	return entry.Checksum{Algorithm: entry.CRC64NVME, Sum: sum}
}

// md5Of reads an ETag as the MD5 that it often is.
func md5Of(etag string) entry.Checksum {
	sum, err := hex.DecodeString(etag)
	if err != nil || len(sum) != 16 {
		return entry.Checksum{}
	}
	return entry.Checksum{Algorithm: entry.MD5, Sum: sum}
}

func archived(storageClass string) bool {
	return storageClass == "GLACIER" || storageClass == "DEEP_ARCHIVE" || storageClass == "ARCHIVE" || storageClass == "COLD"
}
