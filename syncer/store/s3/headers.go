package s3

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

const (
	crcHeader         = "X-Amz-Checksum-Crc64nvme"
	encryptionHeader  = "X-Amz-Server-Side-Encryption"
	payloadHashHeader = "X-Amz-Content-Sha256"
	redirectHeader    = "X-Amz-Website-Redirect-Location"
)

// keptHeaders are stored with an object, and travel with a copy of it.
var keptHeaders = []string{
	"Content-Type", "Content-Encoding", "Content-Disposition", "Content-Language", "Cache-Control", "Expires", redirectHeader,
}

// robotsHeader is stored by Ceph alone. From any other server it is a proxy's.
const robotsHeader = "X-Robots-Tag"

func isFromCeph(header http.Header) bool { return len(header["X-Rgw-Object-Type"]) > 0 }

// storedValue takes aws-chunked out of a Content-Encoding. It tells how one request was framed, yet some
// servers store it, and a server that is sent it expects a body in such frames.
func storedValue(name, value string) string {
	const framing = "aws-chunked"
	if name != "Content-Encoding" || !strings.Contains(strings.ToLower(value), framing) {
		return value
	}
	codings := strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == ' ' })
	return strings.Join(slices.DeleteFunc(codings, func(coding string) bool { return strings.EqualFold(coding, framing) }), ", ")
}

func quoted(etag string) string { return `"` + etag + `"` }

// unquoted keeps an ETag's case, since it goes back to the server in conditions.
func unquoted(etag string) string { return strings.Trim(etag, `"`) }

// withoutVendor is a header's name without X-Amz- or a vendor's prefix, such as X-Cos-. It is empty if it has none.
func withoutVendor(name string) string {
	rest, isExtension := strings.CutPrefix(name, "X-")
	if !isExtension {
		return ""
	}
	_, rest, _ = strings.Cut(rest, "-")
	return rest
}

// vendorHeader finds X-Amz-NAME, or the same with a vendor's prefix.
func vendorHeader(header http.Header, name string) string {
	if value := header.Get("X-Amz-" + name); value != "" {
		return value
	}
	for found, values := range header {
		if withoutVendor(found) == name {
			return values[0]
		}
	}
	return ""
}

func hasUserMetadata(header http.Header) bool {
	for name := range header {
		if strings.HasPrefix(withoutVendor(name), "Meta-") {
			return true
		}
	}
	return false
}

func metaOf(header http.Header) store.Meta {
	meta := store.Meta{Headers: map[string]string{}, User: map[string]string{}}
	for _, name := range keptHeaders {
		if value := storedValue(name, strings.Join(header[name], ", ")); value != "" {
			meta.Headers[name] = value
		}
	}
	if value := header.Get(robotsHeader); value != "" && isFromCeph(header) {
		meta.Headers[robotsHeader] = value
	}
	if count := header.Get("X-Amz-Missing-Meta"); count != "" && count != "0" {
		meta.Lose("metadata that the source cannot put in a header")
	}
	for name, values := range header {
		if field, isMeta := strings.CutPrefix(withoutVendor(name), "Meta-"); isMeta {
			meta.User[strings.ToLower(field)] = strings.Join(values, ",")
		}
	}
	return meta
}

// checksumsOf gives those of the whole object that the server has computed.
func checksumsOf(header http.Header) (checksums []entry.Checksum) {
	for name, values := range header {
		if field := withoutVendor(name); field != "Hash-Crc64ecma" && field != "Checksum-Crc64ecma" {
			continue
		}
		if crc, err := strconv.ParseUint(values[0], 10, 64); err == nil {
			checksums = append(checksums, entry.Checksum{Algorithm: entry.CRC64ECMA, Sum: binary.BigEndian.AppendUint64(nil, crc)})
		}
	}
	if crc := crcOf(header.Get(crcHeader)); crc.Algorithm != entry.NoChecksum {
		checksums = append(checksums, crc)
	}
	return checksums
}

func setChecksum(header http.Header, checksum entry.Checksum) {
	switch checksum.Algorithm {
	case entry.MD5:
		header["Content-Md5"] = []string{encodedSum(checksum)}
	case entry.CRC64NVME:
		header[crcHeader] = []string{encodedSum(checksum)}
	default:
	}
}

func encodedSum(checksum entry.Checksum) string {
	return base64.StdEncoding.EncodeToString(checksum.Sum)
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
