package s3

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

func (b *Bucket) Read(ctx context.Context, object entry.Ref, p []byte, offset int64) error {
	key, etag := object.Key, object.ETag
	if len(p) == 0 {
		return nil
	}
	if etag == "" && object.VersionID == "" {
		return entry.Refusal("the server gives it no ETag, so its ranges cannot be tied to one version", "write it anew through the server's S3 interface, or sync the server's own directory")
	}
	span := fmt.Sprintf("%d-%d", offset, offset+int64(len(p))-1)
	r := b.object(http.MethodGet, key)
	r.download = int64(len(p))
	r.header.Set("Range", "bytes="+span)
	if etag != "" {
		r.header.Set("If-Match", quoted(etag))
	} else {
		// Only as a last resort, since ordinary credentials may not read versions.
		r.query = url.Values{"versionId": {object.VersionID}}
	}
	return b.call(ctx, r, func(reply *http.Response) error {
		// Not every server honours the condition or the range.
		if !describes(reply.Header, object) {
			return errChanged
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

func (b *Bucket) Head(ctx context.Context, key entry.Key) (*store.Head, error) {
	head, err := b.head(ctx, key)
	if err == nil {
		err = b.unaliased(ctx, key)
	}
	if err != nil {
		return nil, err
	}
	return head, nil
}

// head is for a key that the server itself has listed.
func (b *Bucket) head(ctx context.Context, key entry.Key) (head *store.Head, err error) {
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

// keptHeaders are stored with an object, and travel with a copy of it.
var keptHeaders = []string{"Content-Type", "Content-Encoding", "Content-Disposition", "Content-Language", "Cache-Control", "Expires"}

func headOf(key entry.Key, reply *http.Response) *store.Head {
	header := reply.Header
	head := &store.Head{
		Object: entry.Object{Key: key, Size: reply.ContentLength, ETag: bare(header.Get("Etag")), VersionID: versionOf(header)},
		Meta:   store.Meta{Headers: map[string]string{}, User: map[string]string{}},
	}
	head.Modified, _ = http.ParseTime(header.Get("Last-Modified")) // without one it is as old as can be
	head.Archived = archived(header.Get("X-Amz-Storage-Class")) && !strings.Contains(header.Get("X-Amz-Restore"), `ongoing-request="false"`) ||
		header.Get("X-Amz-Archive-Status") != "" // an archive tier of Intelligent-Tiering
	head.OpaqueETag = hasOpaqueETag(header)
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

// describes reports whether a reply is about exactly that object.
func describes(header http.Header, object entry.Ref) bool {
	if object.ETag == "" {
		return versionOf(header) == object.VersionID
	}
	return entry.SameETag(bare(header.Get("Etag")), object.ETag)
}

// versionOf is empty unless the bucket keeps versions. The version "null" is replaced by the next write.
func versionOf(header http.Header) string {
	if id := header.Get("X-Amz-Version-Id"); id != "null" {
		return id
	}
	return ""
}

// hasOpaqueETag is true under a KMS key or a customer's. Under the server's own key, the ETag is still the MD5.
func hasOpaqueETag(header http.Header) bool {
	// Vendors write aws:kms, aws:kms:dsse, cos/kms, KMS and kms.
	method := strings.ToLower(vendorHeader(header, "Server-Side-Encryption"))
	return strings.Contains(method, "kms") ||
		vendorHeader(header, "Server-Side-Encryption-Customer-Algorithm") != "" ||
		header.Get("X-Goog-Encryption-Kms-Key-Name") != "" ||
		header.Get("X-Goog-Encryption-Algorithm") != ""
}

// vendorHeader finds X-Amz-NAME, or the same with a vendor's prefix, such as X-Cos-.
func vendorHeader(header http.Header, name string) string {
	if value := header.Get("X-Amz-" + name); value != "" {
		return value
	}
	for found, values := range header {
		if unprefixed(found) == name {
			return values[0]
		}
	}
	return ""
}

// unprefixed is a header's name without X-Amz- or a vendor's prefix, and empty if it has none.
func unprefixed(name string) string {
	rest, isExtension := strings.CutPrefix(name, "X-")
	if !isExtension {
		return ""
	}
	_, rest, _ = strings.Cut(rest, "-")
	return rest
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
