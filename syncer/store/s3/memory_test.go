package s3

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
)

type storedObject struct {
	body   string
	header http.Header
}

// memoryServer is as much of S3 as these tests need. It ignores every condition.
type memoryServer struct {
	objects map[string]storedObject
	// fold gives the spelling under which a key is looked up; nil leaves keys as they are.
	fold func(string) string
	// lossy has control characters listed as U+FFFD.
	lossy bool
	// intercept answers in the server's place if it returns true.
	intercept func(http.ResponseWriter, *http.Request) bool

	parts    map[int]string // of the one open upload
	upload   http.Header
	requests []string // their methods
}

func (s *memoryServer) bucket(t *testing.T, provider string, edits ...func(*Options)) *Bucket {
	t.Helper()
	return mockBucket(t, provider, s.ServeHTTP, edits...)
}

func (s *memoryServer) keys() []string { return slices.Sorted(maps.Keys(s.objects)) }

func (s *memoryServer) lookUp(key string) (storedObject, bool) {
	for stored, object := range s.objects {
		if stored == key || s.fold != nil && s.fold(stored) == s.fold(key) {
			return object, true
		}
	}
	return storedObject{}, false
}

func (s *memoryServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.requests = append(s.requests, r.Method)
	if s.intercept != nil && s.intercept(w, r) {
		return
	}
	key := strings.TrimPrefix(r.URL.Path, "/")
	query := r.URL.Query()
	switch {
	case query.Has("uploads"), query.Has("uploadId"):
		s.serveUpload(w, r, key)
	case key == "":
		(&lister{keys: s.keys(), pageSize: 1000, lossy: s.lossy, objects: s.objects}).ServeHTTP(w, r)
	case r.Method == http.MethodDelete:
		delete(s.objects, key)
		w.WriteHeader(http.StatusNoContent)
	case r.Method == http.MethodPut:
		body := s.content(r)
		s.objects[key] = storedObject{body, metadataIn(r.Header)}
		acknowledge(w, r, "CopyObjectResult", body)
	default:
		s.serveObject(w, key)
	}
}

func (s *memoryServer) serveObject(w http.ResponseWriter, key string) {
	object, found := s.lookUp(key)
	if !found {
		refuse(w, http.StatusNotFound, "NoSuchKey")
		return
	}
	maps.Copy(w.Header(), object.header)
	w.Header().Set("Etag", quoted(etagOf(object.body)))
	w.Header().Set("Content-Length", strconv.Itoa(len(object.body)))
	fmt.Fprint(w, object.body)
}

func (s *memoryServer) serveUpload(w http.ResponseWriter, r *http.Request, key string) {
	switch {
	case r.URL.Query().Has("uploads") && r.Method == http.MethodGet:
		fmt.Fprint(w, "<ListMultipartUploadsResult></ListMultipartUploadsResult>")
	case r.URL.Query().Has("uploads"):
		s.parts = map[int]string{}
		s.upload = metadataIn(r.Header)
		fmt.Fprint(w, "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>")
	case r.Method == http.MethodGet:
		fmt.Fprint(w, "<ListPartsResult>")
		for number, body := range s.parts {
			fmt.Fprintf(w, "<Part><PartNumber>%d</PartNumber><ETag>%s</ETag></Part>", number, etagOf(body))
		}
		fmt.Fprint(w, "</ListPartsResult>")
	case r.Method == http.MethodPut:
		number, _ := strconv.Atoi(r.URL.Query().Get("partNumber"))
		body := s.content(r)
		if s.parts != nil {
			s.parts[number] = body
		}
		acknowledge(w, r, "CopyPartResult", body)
	case r.Method == http.MethodPost:
		var body string
		for _, number := range slices.Sorted(maps.Keys(s.parts)) {
			body += s.parts[number]
		}
		s.objects[key] = storedObject{body, s.upload}
		s.parts = nil
		fmt.Fprintf(w, "<CompleteMultipartUploadResult><ETag>%s</ETag></CompleteMultipartUploadResult>", etagOf(body))
	default:
		s.parts = nil
		w.WriteHeader(http.StatusNoContent)
	}
}

// content is the request's body, or what it copies.
func (s *memoryServer) content(r *http.Request) string {
	source, _ := url.PathUnescape(r.Header.Get("X-Amz-Copy-Source"))
	if source == "" {
		body, _ := io.ReadAll(r.Body)
		return string(body)
	}
	body := s.objects[strings.TrimPrefix(source, "/bucket/")].body
	var first, last int
	if _, err := fmt.Sscanf(r.Header.Get("X-Amz-Copy-Source-Range"), "bytes=%d-%d", &first, &last); err == nil {
		return body[first : last+1]
	}
	return body
}

func acknowledge(w http.ResponseWriter, r *http.Request, copyResult, body string) {
	if r.Header.Get("X-Amz-Copy-Source") == "" {
		w.Header().Set("Etag", quoted(etagOf(body)))
		return
	}
	fmt.Fprintf(w, "<%s><ETag>%s</ETag></%[1]s>", copyResult, etagOf(body))
}

func metadataIn(header http.Header) http.Header {
	kept := header.Clone()
	maps.DeleteFunc(kept, func(name string, _ []string) bool {
		return !strings.HasPrefix(name, "X-Amz-Meta-") && !slices.Contains(keptHeaders, name)
	})
	return kept
}
