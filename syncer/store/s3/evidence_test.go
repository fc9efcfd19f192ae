package s3

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
	"sync-agent/watcher/filter"
)

const webPage = "<!DOCTYPE html><html><body>Down for maintenance</body></html>"

// verb is one kind of request, made to a bucket that has the object "a" and an upload with one part.
type verb struct {
	method string
	query  string // a parameter that sets it apart from other requests of the method
	call   func(context.Context, *Bucket) error
}

func verbs() map[string]verb {
	object := entry.Ref{Key: "a", ETag: etagOf("bytes")}
	upload := &entry.Upload{Key: "b", ID: "1", PartSize: 5}
	body := sampleBody(entry.MD5)
	return map[string]verb{
		"head": {http.MethodHead, "", func(ctx context.Context, b *Bucket) error { return errorOnly(b.Head(ctx, "a")) }},
		"range": {http.MethodGet, "", func(ctx context.Context, b *Bucket) error {
			return b.Read(ctx, object, make([]byte, 5), 0)
		}},
		"open": {http.MethodGet, "", func(ctx context.Context, b *Bucket) error {
			return errorOnly((&Source{Bucket: b, Filter: &filter.Filter{}}).Open(ctx, "a", 5))
		}},
		"put": {http.MethodPut, "", func(ctx context.Context, b *Bucket) error {
			return errorOnly(b.Put(ctx, sampleTarget("a"), body))
		}},
		"copy": {http.MethodPut, "", func(ctx context.Context, b *Bucket) error {
			return errorOnly(b.Copy(ctx, sampleTarget("b"), b.Origin(object, 5)))
		}},
		"begin": {http.MethodPost, "uploads", func(ctx context.Context, b *Bucket) error {
			return errorOnly(b.Begin(ctx, sampleTarget("b"), upload))
		}},
		"part": {http.MethodPut, "uploadId", func(ctx context.Context, b *Bucket) error {
			return errorOnly(b.PutPart(ctx, upload, 2, body))
		}},
		"copy a part": {http.MethodPut, "uploadId", func(ctx context.Context, b *Bucket) error {
			return errorOnly(b.CopyPart(ctx, upload, 1, 5, b.Origin(object, 5)))
		}},
		"list parts": {http.MethodGet, "uploadId", func(ctx context.Context, b *Bucket) error {
			return errorOnly(b.Parts(ctx, upload))
		}},
		"list uploads": {http.MethodGet, "uploads", func(ctx context.Context, b *Bucket) error {
			return errorOnly(b.openUploads(ctx, "b"))
		}},
		"complete": {http.MethodPost, "uploadId", func(ctx context.Context, b *Bucket) error {
			return errorOnly(b.Complete(ctx, sampleTarget("b"), upload, entry.Checksum{}))
		}},
		"abort":  {http.MethodDelete, "uploadId", func(ctx context.Context, b *Bucket) error { return b.Abort(ctx, upload) }},
		"delete": {http.MethodDelete, "", func(ctx context.Context, b *Bucket) error { return b.Delete(ctx, "a") }},
		"list": {http.MethodGet, "prefix", func(ctx context.Context, b *Bucket) error {
			return b.List(ctx, func([]entry.Object) error { return nil })
		}},
	}
}

func (v verb) matches(r *http.Request) bool {
	if v.query == "" {
		return r.Method == v.method && r.URL.RawQuery == ""
	}
	return r.Method == v.method && r.URL.Query().Has(v.query)
}

func newEvidenceServer() *memoryServer {
	return &memoryServer{objects: map[string]storedObject{"a": {body: "bytes"}}, parts: map[int]string{1: "part"}}
}

// firstFailure cancels a call at its first failed try, and keeps that try's error.
type firstFailure struct {
	err    error
	cancel context.CancelFunc
}

func (*firstFailure) Interrupted(error) {}
func (*firstFailure) Noticed(string)    {}

func (f *firstFailure) Requested(err error) {
	if err != nil {
		f.err = err
		f.cancel()
	}
}

// foreignAnswer is what a gateway says in the store's place.
type foreignAnswer struct {
	status int
	header http.Header
	body   string
}

func (a foreignAnswer) send(w http.ResponseWriter) {
	clear(w.Header())
	maps.Copy(w.Header(), a.header)
	w.WriteHeader(a.status)
	fmt.Fprint(w, a.body)
}

func foreignAnswers() (answers []foreignAnswer) {
	html := []string{"text/html; charset=utf-8"}
	webETag := []string{`"65a1f3c2-3d"`}
	md5ETag := []string{quoted(etagOf(webPage))}
	statuses := []int{200, 202, 204, 206, 301, 302, 304, 307, 400, 401, 403, 404, 405, 409, 412, 416, 429, 501, 502, 503}
	for _, status := range statuses {
		answers = append(answers,
			foreignAnswer{status, nil, ""},
			foreignAnswer{status, http.Header{"Etag": webETag}, ""},
			foreignAnswer{status, http.Header{"Content-Type": html}, webPage},
			foreignAnswer{status, http.Header{"Content-Type": html, "Etag": webETag, "X-Request-Id": {"1"}}, webPage},
			foreignAnswer{status, http.Header{"Content-Type": html, "Etag": md5ETag, "X-Amz-Cf-Id": {"1"}}, webPage},
			foreignAnswer{status, http.Header{"Content-Type": {"application/json"}}, `{"message": "no route"}`},
		)
	}
	return answers
}

func TestNoForeignReplyIsBelieved(t *testing.T) {
	t.Parallel()
	for name, verb := range verbs() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var answer foreignAnswer
			server := newEvidenceServer()
			server.intercept = func(w http.ResponseWriter, r *http.Request) bool {
				if verb.matches(r) {
					answer.send(w)
				}
				return verb.matches(r)
			}
			b := server.bucket(t, "generic")
			for _, answer = range foreignAnswers() {
				ctx, cancel := context.WithCancel(t.Context())
				first := &firstFailure{cancel: cancel}
				b.opts.Pace = pace.NewEndpoint(pace.Options{Observer: first})
				err := verb.call(ctx, b)
				cancel()
				if !errors.Is(first.err, pace.ErrForeignReply) || entry.ClassOf(first.err) == entry.ThisFile {
					t.Errorf("%v gave %v, and then %v", answer, first.err, err)
				}
			}
		})
	}
}

// anonymize makes the server's replies look as they do behind a proxy that removes request IDs.
func anonymize(w http.ResponseWriter, _ *http.Request) bool {
	w.Header().Del("X-Amz-Request-Id")
	return false
}

func TestTheStoresOwnRepliesAreBelievedAtLittleCost(t *testing.T) {
	t.Parallel()
	confirmedWithoutID := map[string]bool{"delete": true, "abort": true}
	takesALook := map[string]bool{"copy": true, "copy a part": true, "complete": true} // on a server of unknown make
	for name, verb := range verbs() {
		for _, anonymous := range []bool{false, true} {
			server := newEvidenceServer()
			want := 1
			if anonymous {
				server.intercept = anonymize
			}
			if anonymous && confirmedWithoutID[name] {
				want = 2
			}
			if takesALook[name] {
				want++
			}
			err := verb.call(pace.Impatient(t.Context()), server.bucket(t, "generic"))
			if err != nil || len(server.requests) != want {
				t.Errorf("%s, anonymous %t: %v after %q", name, anonymous, err, server.requests)
			}
		}
	}
}

func TestABareRefusalCountsOnceItIsConfirmed(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		status int
		denied string // the paths to which a GET is refused
		want   error
	}{
		"not found":                   {http.StatusNotFound, "", store.ErrNotFound},
		"not found, and may not list": {http.StatusNotFound, "/", store.ErrNotFound},
		"denied":                      {http.StatusForbidden, "/missing", store.ErrDenied},
	} {
		server := newEvidenceServer()
		server.intercept = func(w http.ResponseWriter, r *http.Request) bool {
			anonymize(w, r)
			switch {
			case r.Method == http.MethodHead:
				w.WriteHeader(test.status)
			case r.URL.Path == test.denied:
				refuse(w, http.StatusForbidden, "AccessDenied")
			default:
				return false
			}
			return true
		}
		_, err := server.bucket(t, "generic").Head(pace.Impatient(t.Context()), "missing")
		if !errors.Is(err, test.want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestWithoutTheRightToListAReplyMustLookLikeTheStores(t *testing.T) {
	t.Parallel()
	server := newEvidenceServer()
	server.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodGet {
			refuse(w, http.StatusForbidden, "AccessDenied")
		} else {
			foreignAnswer{status: http.StatusOK, header: http.Header{"Etag": {`"65a1f3c2-0"`}}}.send(w)
		}
		return true
	}
	if err := putSample(t, server.bucket(t, "generic"), sampleTarget("a")); !errors.Is(err, pace.ErrForeignReply) {
		t.Errorf("got %v", err)
	}
}

func TestAPageWithAStoresHeadersIsHeldAgainstTheListing(t *testing.T) {
	t.Parallel()
	html := http.Header{"Content-Type": {"text/html"}}
	for body, own := range map[string]bool{"bytes": false, webPage: true} {
		server := &memoryServer{objects: map[string]storedObject{"a": {body, html}}}
		server.intercept = func(w http.ResponseWriter, r *http.Request) bool {
			if r.URL.Path == "/a" {
				w.Header().Set("Etag", quoted(etagOf(webPage)))
				fmt.Fprint(w, webPage)
			}
			return r.URL.Path == "/a"
		}
		source := &Source{Bucket: server.bucket(t, "generic"), Filter: &filter.Filter{}}
		_, err := source.Open(pace.Impatient(t.Context()), "a", int64(len("bytes"))) // as it was listed earlier
		if (err == nil) != own || errors.Is(err, pace.ErrForeignReply) == own {
			t.Errorf("with %.5q in the bucket: %v", body, err)
		}
	}
}

// Google calls its empty replies HTML.
func TestAnEmptyReplyIsNoPageWhateverItsType(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"put", "part", "delete", "abort"} {
		server := newEvidenceServer()
		server.intercept = func(w http.ResponseWriter, r *http.Request) bool {
			w.Header().Set("Content-Type", "text/html; charset=UTF-8")
			w.Header().Set("X-Guploader-Uploadid", "1")
			return anonymize(w, r)
		}
		err := verbs()[name].call(pace.Impatient(t.Context()), server.bucket(t, "gcs"))
		if requests := strings.Join(server.requests, " "); err != nil || len(server.requests) != 1 {
			t.Errorf("%s: %v after %s", name, err, requests)
		}
	}
}
