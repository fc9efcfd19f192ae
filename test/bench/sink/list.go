package sink

import (
	"cmp"
	"encoding/hex"
	"net/url"
	"strconv"
	"strings"
)

const pageSize = 1000

// listed is an object, or a common prefix if object is nil.
type listed struct {
	name   string
	object *Object
}

// page returns up to limit entries that come after the name after, and whether there are more.
func (s *Sink) page(prefix, delimiter, after string, limit int) (entries []listed, more bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	cursor := s.objects.Iter()
	found := cursor.Seek(max(prefix, after))
	for found && strings.HasPrefix(cursor.Key(), prefix) {
		entry := listed{cursor.Key(), cursor.Value()}
		if end := strings.Index(entry.name[len(prefix):], delimiter); delimiter != "" && end >= 0 {
			entry = listed{name: entry.name[:len(prefix)+end+len(delimiter)]}
			found = cursor.Seek(entry.name + "\xff") // past all keys beneath it, as UTF-8 has no such byte
		} else {
			found = cursor.Next()
		}
		if entry.name <= after {
			continue
		}
		if len(entries) == limit {
			return entries, limit > 0
		}
		entries = append(entries, entry)
	}
	return entries, false
}

// list answers both versions of ListObjects.
func (s *Sink) list(r *request) reply {
	prefix := r.query.Get("prefix")
	delimiter := r.query.Get("delimiter")
	token, _ := hex.DecodeString(r.query.Get("continuation-token"))
	limit, err := strconv.Atoi(r.query.Get("max-keys"))
	if err != nil || limit > pageSize {
		limit = pageSize
	}
	after := cmp.Or(string(token), r.query.Get("start-after"), r.query.Get("marker"))
	entries, more := s.page(prefix, delimiter, after, limit)

	var body strings.Builder
	body.Grow(256 * (len(entries) + 1))
	write := func(texts ...string) {
		for _, text := range texts {
			body.WriteString(text)
		}
	}
	write("<ListBucketResult>")
	encode := escape
	if r.query.Get("encoding-type") == "url" {
		encode = func(name string) string { return strings.ReplaceAll(url.QueryEscape(name), "%2F", "/") }
		write("<EncodingType>url</EncodingType>")
	}
	write("<Name>", escape(r.Bucket), "</Name><Prefix>", encode(prefix), "</Prefix><Delimiter>", encode(delimiter), "</Delimiter>",
		"<MaxKeys>", strconv.Itoa(limit), "</MaxKeys><KeyCount>", strconv.Itoa(len(entries)), "</KeyCount>",
		"<IsTruncated>", strconv.FormatBool(more), "</IsTruncated>")
	if more && r.query.Has("list-type") {
		write("<NextContinuationToken>", hex.EncodeToString([]byte(entries[limit-1].name)), "</NextContinuationToken>")
	} else if more {
		write("<NextMarker>", encode(entries[limit-1].name), "</NextMarker>")
	}
	for _, entry := range entries {
		if o := entry.object; o != nil {
			write("<Contents><Key>", encode(entry.name), "</Key><LastModified>", o.modified(), `</LastModified><ETag>"`, o.etag,
				`"</ETag><Size>`, strconv.FormatInt(o.Size, 10), "</Size><StorageClass>STANDARD</StorageClass></Contents>")
		}
	}
	for _, entry := range entries {
		if entry.object == nil {
			write("<CommonPrefixes><Prefix>", encode(entry.name), "</Prefix></CommonPrefixes>")
		}
	}
	write("</ListBucketResult>")
	return reply{headers: xmlHeaders, body: body.String()}
}
