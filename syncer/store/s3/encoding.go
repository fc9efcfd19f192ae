package s3

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
)

// Transcoding is what a service does to an object's bytes, by the request's Accept-Encoding.
type Transcoding uint8

const (
	NoTranscoding Transcoding = iota
	// Unzips decodes a gzipped object unless the request accepts gzip. It never encodes.
	Unzips
	// Recodes decodes what the request does not accept, and may compress with what it does.
	// So only a request that accepts just the object's own encoding gets the stored bytes.
	Recodes
)

// storedEncodings are accepted one at a time, until a reply has the stored bytes.
// If none has, the last reply is taken for what it is.
var storedEncodings = []string{"identity", "gzip", "br", "zstd", "identity"}

var errRecoded = errors.New("the reply does not have the stored bytes")

// acceptedEncoding is empty if the request is to name none.
func (p *Provider) acceptedEncoding(op *operation) string {
	switch {
	case p.Transcoding == Unzips:
		return "gzip"
	case p.Transcoding == Recodes, op.recodedReplies > 0:
		return storedEncodings[op.recodedReplies]
	}
	return ""
}

// checkStoredForm fails with errRecoded if another Accept-Encoding may do better.
// Cloudflare, which recodes for R2, may also stand before any other server.
func (p *Provider) checkStoredForm(op *operation, r *reply) error {
	if p.Transcoding == Unzips {
		r.takeStoredLength()
		return nil
	}
	mayRecode := p.Transcoding == Recodes || len(r.header["Cf-Ray"]) > 0
	isLastEncoding := op.recodedReplies == len(storedEncodings)-1
	if mayRecode && r.looksRecoded() && !isLastEncoding {
		return errRecoded
	}
	return nil
}

// looksRecoded goes by the two marks of bytes that are changed as they are sent: no length, or a weak ETag.
func (r *reply) looksRecoded() bool {
	return r.length < 0 || strings.HasPrefix(r.header.Get("Etag"), "W/")
}

// takeStoredLength is for Google, which may state a gzipped object's size only in a header of its own.
func (r *reply) takeStoredLength() {
	if r.length >= 0 || r.status != http.StatusOK {
		return
	}
	if length, err := strconv.ParseInt(r.header.Get("X-Goog-Stored-Content-Length"), 10, 64); err == nil {
		r.length = length
	}
}
