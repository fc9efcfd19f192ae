package sink

import (
	"crypto/md5"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"sync-agent/test/rig/s3op"
)

type bodies struct{ prefix, dir string }

// ServeBodies lets objects be read: the bytes of prefix + NAME come from the file NAME under dir.
func (s *Sink) ServeBodies(prefix, dir string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bodies = bodies{prefix: prefix, dir: dir}
}

// preloadedPart is the part size of the AWS CLI.
const preloadedPart = 8 << 20

// Preload stores a file's object without a request, as if it had been uploaded: in parts if it is large, with its
// true ETag, and with its mtime as rclone spells it.
func (s *Sink) Preload(key, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	var parts []*Object
	for offset := int64(0); offset == 0 || offset < info.Size(); offset += preloadedPart {
		hash := md5.New()
		content, err := Measure(io.TeeReader(io.LimitReader(file, preloadedPart), hash))
		if err != nil {
			return err
		}
		parts = append(parts, newObject(content, hash.Sum(nil)))
	}
	object := parts[0]
	if len(parts) > 1 {
		object = assemble(parts)
	}
	object.metadata = fmt.Sprintf("x-amz-meta-mtime: %d.%09d\r\n", info.ModTime().Unix(), info.ModTime().Nanosecond())
	s.mu.Lock()
	defer s.mu.Unlock()
	s.set(key, object)
	return nil
}

func (s *Sink) get(r *request) (reply, error) {
	s.mu.Lock()
	object, exists := s.find(r)
	bodies := s.bodies
	s.mu.Unlock()
	switch {
	case !exists:
		return reply{}, errNoSuchKey
	case !object.matches(r.ifMatch):
		return reply{}, errPrecondition
	}
	answer := reply{kept: object.body, length: object.Size, headers: object.metadata + object.identityHeaders() +
		"Accept-Ranges: bytes\r\nLast-Modified: " + object.Arrived.UTC().Format(http.TimeFormat) + "\r\n"}
	if r.Op == s3op.GetObject && object.Size > 0 && object.body == nil {
		name, under := strings.CutPrefix(r.Key, bodies.prefix)
		if bodies.dir == "" || !under || !filepath.IsLocal(name) {
			return reply{}, fmt.Errorf("the body was discarded: %w", errNotImplemented)
		}
		answer.file = filepath.Join(bodies.dir, name)
	}
	var err error
	switch {
	case r.Part > 0 && object.parts != nil:
		answer.offset, answer.length, err = object.partRange(r.Part)
		answer.headers += "x-amz-mp-parts-count: " + strconv.Itoa(len(object.parts)) + "\r\n"
	case r.Part > 1:
		err = errInvalidPartNumber
	case r.byteRange != "":
		answer.offset, answer.length, err = parseRange(r.byteRange, object.Size)
	case r.wantsChecksum:
		answer.headers += object.checksumHeaders()
		return answer, nil
	default:
		return answer, nil
	}
	answer.status = http.StatusPartialContent
	last := answer.offset + answer.length - 1
	answer.headers += fmt.Sprintf("Content-Range: bytes %d-%d/%d\r\n", answer.offset, last, object.Size)
	return answer, err
}

func (o *Object) partRange(number int) (offset, length int64, err error) {
	if number > len(o.parts) {
		return 0, 0, errInvalidPartNumber
	}
	for _, earlier := range o.parts[:number-1] {
		offset += earlier.Size
	}
	return offset, o.parts[number-1].Size, nil
}

// parseRange reads "bytes=FIRST-LAST", where either end may be missing.
func parseRange(header string, size int64) (offset, length int64, err error) {
	from, to, _ := strings.Cut(strings.TrimPrefix(header, "bytes="), "-")
	first, firstErr := strconv.ParseInt(from, 10, 64)
	last, lastErr := strconv.ParseInt(to, 10, 64)
	switch {
	case from == "" && lastErr == nil:
		first = max(size-last, 0)
		last = size
	case firstErr == nil && to == "":
		last = size
	case firstErr != nil || lastErr != nil:
		return 0, 0, errInvalidRange
	}
	last = min(last, size-1)
	if first > last {
		return 0, 0, errInvalidRange
	}
	return first, last - first + 1, nil
}
