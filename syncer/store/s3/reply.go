package s3

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"sync-agent/state/entry"
)

const (
	// maxDocumentBytes is ten times a full page of the longest keys, all escaped.
	maxDocumentBytes = 32 << 20
	// maxMessageBytes is as much as is read of an error or an acknowledgement.
	maxMessageBytes = 64 << 10
)

const notS3Cure = "check that the endpoint is an S3 service"

// reply is an answer from the store, or from anything on the way to it.
type reply struct {
	request *http.Request
	status  int
	header  http.Header
	length  int64 // negative if it is not stated

	stream io.Reader // an object's bytes
	text   []byte    // any other body
	root   string    // the name of the root element, if text is XML
}

func readReply(op *operation, request *http.Request, response *http.Response) (*reply, error) {
	r := &reply{request: request, status: response.StatusCode, header: response.Header, length: response.ContentLength}
	good := r.status < http.StatusMultipleChoices
	if good && op.streams {
		r.stream = response.Body
		return r, nil
	}
	if response.Body == http.NoBody {
		return r, nil
	}
	limit := int64(maxMessageBytes)
	if good && op.roots != nil {
		limit = maxDocumentBytes + 1
	}
	text, err := readUpTo(response.Body, limit)
	if err != nil {
		return nil, networkFailure(err)
	}
	if len(text) > maxDocumentBytes {
		return nil, entry.Refusal("the server's reply is longer than 32 MiB", notS3Cure)
	}
	if err := checkComplexity(text); err != nil {
		return nil, unreadableReply(err)
	}
	r.text = bytes.TrimSpace(text)
	r.root = rootElement(r.text)
	return r, nil
}

func unreadableReply(err error) error {
	return &entry.Failure{Class: entry.Transient, Err: fmt.Errorf("read the server's reply: %w", err), Cure: notS3Cure}
}

// refuses is true of an error. One that comes after the server has begun its reply has status 200.
func (r *reply) refuses() bool { return r.status >= http.StatusMultipleChoices || r.root == "Error" }

func (r *reply) etag() string { return unquoted(r.header.Get("Etag")) }

// writtenVersion is the ID under which a write's object can be read once it is replaced. Garage keeps no
// versions, yet answers with an ID of its own: one of 32 bytes in hex, in a reply that has no request ID.
func (r *reply) writtenVersion() string {
	id := versionOf(r.header)
	if len(id) == 64 && !r.identified() && strings.Trim(id, "0123456789abcdef") == "" {
		return ""
	}
	return id
}

// objectSize is the size of the whole object, also in the reply to a range. It is negative if it is not stated.
func (r *reply) objectSize() int64 {
	if r.status != http.StatusPartialContent {
		return r.length
	}
	_, total, _ := strings.Cut(r.header.Get("Content-Range"), "/")
	size, err := strconv.ParseInt(total, 10, 64)
	if err != nil {
		return -1
	}
	return size
}

// fill reads exactly that many of an object's bytes.
func (r *reply) fill(p []byte) error {
	if _, err := io.ReadFull(r.stream, p); err != nil {
		return networkFailure(err)
	}
	return nil
}

// drain reads a short rest of the body, so that the connection can be used again.
func (r *reply) drain() {
	if r.stream != nil {
		_, _ = io.CopyN(io.Discard, r.stream, 4*kib) // after a failure, the connection is closed instead
	}
}
