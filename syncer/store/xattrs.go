package store

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"io"
	"net/url"
	"sync"

	"sync-agent/state/entry"
)

// maxXattrBytes stops a hostile object's metadata from inflating without end.
const maxXattrBytes = 1 << 20

// A compressor holds most of a megabyte, too much to make one for each file.
var compressors = sync.Pool{New: func() any {
	writer, _ := flate.NewWriter(nil, flate.DefaultCompression) // only a wrong level fails
	return writer
}}

// encodeXattrs deflates, since ACLs are repetitive and metadata may have 2 KB in all.
func encodeXattrs(xattrs entry.Xattrs) string {
	var packed bytes.Buffer
	writer := compressors.Get().(*flate.Writer)
	defer compressors.Put(writer)
	writer.Reset(&packed)
	_, _ = io.WriteString(writer, string(xattrs)) // a buffer takes everything
	writer.Close()
	return base64.StdEncoding.EncodeToString(packed.Bytes())
}

func decodeXattrs(text string) (xattrs entry.Xattrs, ok bool) {
	if text == "" {
		return "", true
	}
	packed, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return "", false
	}
	query, err := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(packed)), maxXattrBytes+1))
	if err != nil || len(query) > maxXattrBytes {
		return "", false
	}
	if _, err := url.ParseQuery(string(query)); err != nil {
		return "", false
	}
	return entry.Xattrs(query), true
}
