package s3

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/aws/smithy-go/encoding/httpbinding"

	"sync-agent/syncer/socket"
	"sync-agent/syncer/store"
)

const (
	// unsignedPayload spares a SHA-256 of each body. Its checksum header, which is signed, covers it.
	unsignedPayload = "UNSIGNED-PAYLOAD"
	// emptyPayload is the SHA-256 of no bytes.
	emptyPayload = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
)

// request is a call on the hot path, which is built without the SDK.
type request struct {
	method string
	query  url.Values
	header http.Header
	body   store.Body
	// describe, if set, adds an object's headers. They are many, and are not worth a second map.
	describe func(http.Header)
}

// byHand has op send the request. read, which may be nil, sees each good reply.
func (b *Bucket) byHand(op *operation, r request, read func(*reply) error) *operation {
	op.send = func(ctx context.Context, via *route) error {
		return b.exchange(op, via, r.build(ctx, via, op.key), func(good *reply) error {
			defer good.drain()
			if read == nil {
				return nil
			}
			return read(good)
		})
	}
	return op
}

func (r *request) build(ctx context.Context, via *route, key string) *http.Request {
	address := via.base
	if key != "" || address.Path == "" {
		address.Path += "/" + key
		address.RawPath = httpbinding.EscapePath(address.Path, false)
	}
	address.RawQuery = encodeQuery(r.query)

	const usualHeaders = 16
	header := make(http.Header, usualHeaders)
	maps.Copy(header, r.header)
	if r.describe != nil {
		r.describe(header)
	}
	setChecksum(header, r.body.Checksum)
	payloadHash := emptyPayload
	body := r.body
	switch {
	case body.LateCRC != nil:
		payloadHash = unsignedPayloadWithTrailer
		body = withTrailer(body, header)
	case body.Open != nil:
		payloadHash = unsignedPayload
	}
	header[payloadHashHeader] = []string{payloadHash}

	built := &http.Request{Method: r.method, URL: &address, Host: address.Host, Header: header, ContentLength: body.Size}
	if body.Size > 0 {
		built.Body = socket.RequestBody(body.Open())
	}
	return built.WithContext(ctx)
}

// encodeQuery writes a space as a signature does. Not every server takes "+" for one.
func encodeQuery(query url.Values) string { return strings.ReplaceAll(query.Encode(), "+", "%20") }
