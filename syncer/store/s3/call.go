package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/smithy-go/encoding/httpbinding"

	"sync-agent/state/entry"
	"sync-agent/syncer/socket"
	"sync-agent/syncer/store"
)

// maxReplyBytes is ten times a full page of the longest keys, all escaped.
const maxReplyBytes = 32 << 20

// request is one operation, in a form that can be signed and sent again.
type request struct {
	method    string
	key       string // with the prefix; empty for the bucket itself
	query     url.Values
	header    http.Header
	condition store.Condition
	body      store.Body
	document  []byte // an XML body
	download  int64  // the bytes expected back
	tries     int
}

// replyReader need not close the body.
type replyReader func(*http.Response) error

// call sends a request under the link's retry policy. read sees each good reply.
func (b *Bucket) call(ctx context.Context, r *request, read replyReader) error {
	return b.opts.Pace.Do(ctx, r.body.Size+r.download, func() error { return b.try(ctx, r, read) })
}

func (b *Bucket) try(ctx context.Context, r *request, read replyReader) error {
	r.tries++
	if r.method != http.MethodGet {
		b.foundEmpty.Store(nil)
	}
	if err := b.lookFirst(ctx, r); err != nil {
		return err
	}
	route := b.route.Load()
	signed, err := b.sign(ctx, r, route)
	if err != nil {
		return err
	}
	// Not through a Client: a redirect must never carry a signed request elsewhere.
	reply, err := b.transport.RoundTrip(signed)
	if err != nil {
		return networkFailure(err)
	}
	defer reply.Body.Close()
	if reply.StatusCode >= http.StatusMultipleChoices {
		return b.refusal(ctx, r, signed, route, reply)
	}
	if read != nil {
		if err := read(reply); err != nil {
			return err
		}
	}
	_, _ = io.CopyN(io.Discard, reply.Body, 4<<10) // so that the connection can be used again
	return nil
}

// sign builds the request anew for each try, with the time and the keys of now.
func (b *Bucket) sign(ctx context.Context, r *request, route *route) (*http.Request, error) {
	address := route.base
	if r.key != "" || address.Path == "" {
		address.Path += "/" + r.key
		address.RawPath = httpbinding.EscapePath(address.Path, false)
	}
	address.RawQuery = strings.ReplaceAll(r.query.Encode(), "+", "%20")
	header := make(http.Header, len(r.header)+8)
	maps.Copy(header, r.header)
	if b.sends(r.condition) {
		b.provider.setCondition(header, r.condition)
	}
	signed := (&http.Request{Method: r.method, URL: &address, Host: address.Host, Header: header}).WithContext(ctx)

	// A body is covered by its checksum header, which is signed.
	body, payloadHash := r.body, "UNSIGNED-PAYLOAD"
	if body.Open == nil {
		sha := sha256.Sum256(r.document)
		payloadHash = hex.EncodeToString(sha[:])
		body = store.Body{Size: int64(len(r.document)), Open: func() io.Reader { return bytes.NewReader(r.document) }}
	}
	setChecksum(header, body.Checksum)
	header["X-Amz-Content-Sha256"] = []string{payloadHash}
	if signed.ContentLength = body.Size; body.Size > 0 {
		signed.Body = socket.RequestBody(body.Open())
	}
	if !b.opts.Anonymous {
		keys, err := b.credentials.get(ctx)
		if err != nil {
			return nil, err
		}
		now := time.Now().Add(time.Duration(b.clockOffset.Load()))
		if err := b.signer.SignHTTP(ctx, keys, signed, payloadHash, "s3", route.region, now); err != nil {
			return nil, fmt.Errorf("sign the request: %w", err)
		}
	}
	header["User-Agent"] = []string{"sync-agent"}
	if b.provider.Unzips && r.key != "" && r.query == nil && (r.method == http.MethodGet || r.method == http.MethodHead) {
		header["Accept-Encoding"] = []string{"gzip"} // unsigned, since Google's front end rewrites it
	}
	if r.tries > 1 && body.Size > 64*kib {
		// A server that refuses early may hang up on the body before we read why.
		header["Expect"] = []string{"100-continue"}
	}
	return signed, nil
}

func setChecksum(header http.Header, checksum entry.Checksum) {
	switch encoded := base64.StdEncoding.EncodeToString(checksum.Sum); checksum.Algorithm {
	case entry.MD5:
		header["Content-Md5"] = []string{encoded}
	case entry.CRC64NVME:
		header[crcHeader] = []string{encoded}
	default:
	}
}

const crcHeader = "X-Amz-Checksum-Crc64nvme"

func quoted(etag string) string { return `"` + etag + `"` }

// bare drops an ETag's quotes. Its case is kept, since it goes back in conditions.
func bare(etag string) string { return strings.Trim(etag, `"`) }

// withDocument gives the request an XML body.
func withDocument[T any](r *request, document T) *request {
	r.document, _ = xml.Marshal(document) // our own plain structs always marshal
	sum := md5.Sum(r.document)
	if r.header == nil {
		r.header = http.Header{}
	}
	setChecksum(r.header, entry.Checksum{Algorithm: entry.MD5, Sum: sum[:]})
	r.header.Set("Content-Type", "application/xml")
	return r
}

// decodeInto reads an XML reply whose root element T names. A 200 may still hold
// an error, or nothing at all.
func decodeInto[T any](document *T) replyReader {
	return func(reply *http.Response) error {
		text, err := io.ReadAll(http.MaxBytesReader(nil, reply.Body, maxReplyBytes))
		if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
			return entry.Refusal("the server's reply is longer than 32 MiB", "check that the endpoint is an S3 service")
		} else if err != nil {
			return networkFailure(err)
		}
		if err := unmarshal(text, document); err != nil {
			if refused := new(Error); unmarshal(text, refused) == nil {
				refused.Status = http.StatusInternalServerError
				return refused.classify()
			}
			return &entry.Failure{Class: entry.Transient, Err: fmt.Errorf("read the server's reply: %w", err), Cure: "check that the endpoint is an S3 service"}
		}
		return nil
	}
}
