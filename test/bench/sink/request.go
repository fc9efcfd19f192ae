package sink

import (
	"bufio"
	"bytes"
	"hash"
	"io"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"

	"sync-agent/test/rig/s3op"
)

// request is as much of an HTTP request as the sink acts on.
type request struct {
	s3op.Call
	method string
	query  url.Values

	length                               int64
	chunked, awsChunked, expectsContinue bool
	ifMatch, ifNoneMatch, byteRange      string
	md5, crc                             string
	copySource, copyRange, copyIfMatch   string
	replacesMetadata, wantsChecksum      bool
	metadata                             []byte // header lines to keep with an object

	content  Content      // of an object or a part
	kept     bytes.Buffer // its bytes, if they are to be kept
	trueMD5  hash.Hash    // of its bytes; nil unless the sink is filling
	document []byte       // any other body
}

// crcMatches reports whether the CRC that the request states, if any, is that of the content.
func (r *request) crcMatches(c Content) bool { return r.crc == "" || r.crc == c.checksum() }

func readRequest(in *bufio.Reader) (*request, error) {
	line, err := in.ReadString('\n')
	if err != nil {
		return nil, err
	}
	r := &request{}
	r.method, line, _ = strings.Cut(line, " ")
	target, _, _ := strings.Cut(line, " ")
	path, query, _ := strings.Cut(target, "?")
	if path, err = url.PathUnescape(path); err != nil {
		return nil, err
	}
	if query != "" {
		if r.query, err = url.ParseQuery(query); err != nil {
			return nil, err
		}
	}
	if err := r.readHeaders(in); err != nil {
		return nil, err
	}
	r.Call = s3op.Classify(r.method, path, r.query, r.copySource != "")
	return r, nil
}

// readHeaders reads headers, or trailers, and the empty line after them.
func (r *request) readHeaders(in *bufio.Reader) error {
	for {
		line, err := in.ReadSlice('\n')
		if err != nil {
			return err
		}
		name, value, found := bytes.Cut(line, []byte(":"))
		if !found {
			return nil
		}
		for i := range name {
			name[i] |= 0x20 // lower case, in place; digits and hyphens have the bit already
		}
		r.setHeader(name, bytes.TrimSpace(value))
	}
}

func (r *request) setHeader(name, value []byte) {
	switch string(name) {
	case "content-length":
		r.length, _ = strconv.ParseInt(string(value), 10, 64)
	case "transfer-encoding":
		r.chunked = string(value) == "chunked"
	case "x-amz-content-sha256":
		r.awsChunked = bytes.HasPrefix(value, []byte("STREAMING-"))
	case "expect":
		r.expectsContinue = true
	case "if-match":
		r.ifMatch = string(value)
	case "if-none-match":
		r.ifNoneMatch = string(value)
	case "range":
		r.byteRange = string(value)
	case "content-md5":
		r.md5 = string(value)
	case "x-amz-checksum-crc64nvme":
		r.crc = string(value)
	case "x-amz-checksum-mode":
		r.wantsChecksum = true
	case "x-amz-copy-source":
		r.copySource = string(value)
	case "x-amz-copy-source-range":
		r.copyRange = string(value)
	case "x-amz-copy-source-if-match":
		r.copyIfMatch = string(value)
	case "x-amz-metadata-directive":
		r.replacesMetadata = string(value) == "REPLACE"
	default:
		if string(name) == "content-type" || bytes.HasPrefix(name, []byte("x-amz-meta-")) {
			r.metadata = append(r.metadata, name...)
			r.metadata = append(r.metadata, ": "...)
			r.metadata = append(r.metadata, value...)
			r.metadata = append(r.metadata, "\r\n"...)
		}
	}
}

func (r *request) readBody(in *bufio.Reader) (err error) {
	sized := &io.LimitedReader{R: in, N: r.length}
	var body io.Reader = sized
	if r.chunked {
		body = httputil.NewChunkedReader(in)
	}
	switch {
	case r.awsChunked:
		err = r.readAWSChunks(bufio.NewReaderSize(body, 256)) // small, so that data bypasses it
	case r.Op == s3op.PutObject || r.Op == s3op.UploadPart:
		err = r.readContent(body)
	case r.chunked || r.length > 0:
		r.document, err = io.ReadAll(body)
	}
	switch {
	case err != nil:
		return err
	case r.chunked:
		return r.readHeaders(in)
	case sized.N > 0:
		return io.ErrUnexpectedEOF
	}
	return nil
}

func (r *request) readContent(body io.Reader) error {
	if keepsBody(r.Key) {
		body = io.TeeReader(body, &r.kept)
	}
	if r.trueMD5 != nil {
		body = io.TeeReader(body, r.trueMD5)
	}
	return r.content.add(body)
}

// readAWSChunks reads a body framed as HTTP's chunks are, but with signatures, and a checksum at the end.
func (r *request) readAWSChunks(body *bufio.Reader) error {
	if err := r.readContent(httputil.NewChunkedReader(body)); err != nil {
		return err
	}
	if err := r.readHeaders(body); err != nil {
		return err
	}
	_, err := io.Copy(io.Discard, body)
	return err
}
