package urls

import (
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"sync-agent/state/entry"
	"sync-agent/state/entry/lazyregexp"
	"sync-agent/syncer/store"
)

// validator is a header that changes whenever the bytes do, and the condition that asks for it.
type validator struct{ header, condition, value string }

func validatorOf(header http.Header) validator {
	if etag := header.Get("Etag"); etag != "" && !strings.HasPrefix(etag, "W/") {
		return validator{header: "Etag", condition: "If-Match", value: etag}
	}
	// A date says nothing while another write could still get the same one.
	modified, err := http.ParseTime(header.Get("Last-Modified"))
	now, _ := http.ParseTime(header.Get("Date")) // without one, no date is old enough
	if err == nil && now.Sub(modified) > 2*time.Second {
		return validator{header: "Last-Modified", condition: "If-Unmodified-Since", value: header.Get("Last-Modified")}
	}
	return validator{}
}

func (v validator) isNone() bool { return v.value == "" }

// pin adds to a request's header the condition that asks for this version.
func (v validator) pin(header http.Header) http.Header {
	// An ETag without its quotes is no condition that a server could meet.
	if v.header != "Etag" || strings.HasPrefix(v.value, `"`) {
		header.Set(v.condition, v.value)
	}
	return header
}

// signing matches the parameters by which S3, its kin, Azure and CDNs sign a URL.
var signing = lazyregexp.New(`^(?i)(` +
	`x-(amz|goog|oss|obs|cos|bce)-(algorithm|credential|date|expires|signedheaders|signature(-version)?|security-token)|` +
	`q-[\w-]+|\w*accesskeyid|authorization|auth_key|expires|key-pair-id|policy|security-token|sig|sign|signature|s[etv]|token)=`)

// version covers the URL too, since a validator holds only for its own: a line may
// come to name another file of the same size and date. Signing it anew changes nothing.
func (v validator) version(u *url.URL) string {
	query := slices.DeleteFunc(strings.Split(u.RawQuery, "&"), signing.MatchString)
	sum := sha256.Sum256([]byte(redacted(u) + "?" + strings.Join(query, "&") + "\n" + v.value))
	return fmt.Sprintf("url:%x", sum[:16])
}

func contentVersion(digest entry.Digest) string { return fmt.Sprintf("xxh3:%x", digest) }

// describe takes from a reply what is stored with the bytes, and what they are checked against.
func describe(content *store.Content, reply *http.Response) {
	content.Meta = &store.Meta{Headers: map[string]string{}, User: map[string]string{}}
	for _, name := range []string{"Content-Type", "Content-Encoding", "Content-Disposition", "Content-Language", "Cache-Control"} {
		if value := reply.Header.Get(name); value != "" {
			content.Meta.Headers[name] = value
		}
	}
	if modified, err := http.ParseTime(reply.Header.Get("Last-Modified")); err == nil {
		content.ModTime = entry.TimeOf(modified)
	}
	sum, err := base64.StdEncoding.DecodeString(reply.Header.Get("Content-Md5"))
	if err == nil && len(sum) == md5.Size && reply.StatusCode == http.StatusOK {
		content.Checksums = []entry.Checksum{{Algorithm: entry.MD5, Sum: sum}}
	}
}

// neverAPage matches the types of files that nobody serves as HTML.
var neverAPage = lazyregexp.New(`^(image|audio|video|font)/|` +
	`^application/(pdf|(g|x-)?zip|x-(tar|gzip|xz|bzip2|7z)|vnd\.(ms-|openxml|oasis))`)

// isErrorPage catches the login and "not found" pages that come with status 200,
// where the key shows that no page was meant.
func isErrorPage(key entry.Path, contentType string, opening []byte) bool {
	isPage := strings.HasPrefix(contentType, "text/html") && strings.HasPrefix(http.DetectContentType(opening), "text/html")
	return isPage && neverAPage.MatchString(store.TypeByName(key))
}
