package s3

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/watcher/filter"
)

func TestAnETagIsOpaqueOnlyUnderKMSOrACustomersKey(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name, value string
		opaque      bool
	}{
		{"X-Amz-Server-Side-Encryption", "AES256", false},
		{"X-Cos-Server-Side-Encryption", "AES256", false},
		{"X-Amz-Meta-Server-Side-Encryption", "aws:kms", false},
		{"X-Amz-Server-Side-Encryption", "aws:kms", true},
		{"X-Amz-Server-Side-Encryption", "aws:kms:dsse", true},
		{"X-Cos-Server-Side-Encryption", "cos/kms", true},
		{"X-Oss-Server-Side-Encryption", "KMS", true},
		{"X-Obs-Server-Side-Encryption", "kms", true},
		{"X-Amz-Server-Side-Encryption-Customer-Algorithm", "AES256", true},
		{"X-Goog-Encryption-Kms-Key-Name", "projects/p/key", true},
		{"X-Goog-Encryption-Algorithm", "AES256", true},
	} {
		b := mockBucket(t, "generic", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set(test.name, test.value) })
		head, err := b.Head(t.Context(), "a")
		must(t, err)
		if head.OpaqueETag != test.opaque {
			t.Errorf("%s: %s gave %t", test.name, test.value, head.OpaqueETag)
		}
	}
}

func TestWritesAndHeadsGiveTheVersion(t *testing.T) {
	t.Parallel()
	for sent, want := range map[string]string{"v1": "v1", "null": ""} {
		server := &memoryServer{objects: map[string]storedObject{}}
		server.intercept = func(w http.ResponseWriter, _ *http.Request) bool {
			w.Header().Set("X-Amz-Version-Id", sent)
			return false
		}
		b := server.bucket(t, "generic")
		put, err := b.Put(t.Context(), sampleTarget("a"), sampleBody(entry.MD5))
		must(t, err)
		copied, err := b.Copy(t.Context(), sampleTarget("b"), b.Origin(put.Ref, 1))
		must(t, err)
		completed, err := b.Complete(t.Context(), sampleTarget("c"), &entry.Upload{Key: "c", ID: "1"}, entry.Checksum{})
		must(t, err)
		head, err := b.Head(t.Context(), "a")
		must(t, err)
		for _, object := range []entry.Ref{put.Ref, copied.Ref, completed.Ref, head.Ref()} {
			if object.VersionID != want {
				t.Errorf("the version %s gave %+v", sent, object)
			}
		}
	}
}

func TestReadNamesAVersionOnlyWithoutAnETag(t *testing.T) {
	t.Parallel()
	var query string
	b := mockBucket(t, "generic", func(w http.ResponseWriter, r *http.Request) {
		query = r.URL.RawQuery
		w.Header().Set("X-Amz-Version-Id", "v1")
		fmt.Fprint(w, "x")
	})
	for object, want := range map[entry.Ref]string{
		{Key: "a", ETag: otherETag, VersionID: "v1"}: "",
		{Key: "a", VersionID: "v1"}:                  "versionId=v1",
	} {
		must(t, b.Read(t.Context(), object, make([]byte, 1), 0))
		if query != want {
			t.Errorf("%+v was read with the query %q", object, query)
		}
	}
	err := b.Read(t.Context(), entry.Ref{Key: "a", VersionID: "v2"}, make([]byte, 1), 0)
	if !errors.Is(err, store.ErrPrecondition) {
		t.Errorf("another version gave %v", err)
	}
}

// pathCollector is the visitor of a scan that fits in one page.
type pathCollector struct {
	entry.Visitor
	paths []entry.Path
}

func (c *pathCollector) Complete(entry.Path, bool) error { return nil }

func (c *pathCollector) Visit(batch entry.Batch) error {
	for _, item := range batch.Items {
		c.paths = append(c.paths, item.Path)
	}
	return nil
}

func TestASourceCanSkipTheAgentsOwnFolders(t *testing.T) {
	t.Parallel()
	const reserved = "d/.sync-agent/kept/a"
	server := &memoryServer{objects: map[string]storedObject{"a": {}, reserved: {}}}
	for skip, want := range map[bool]string{false: "[a " + reserved + "]", true: "[a]"} {
		source := &Source{Bucket: server.bucket(t, "generic"), Filter: &filter.Filter{}, SkipReserved: skip}
		var found pathCollector
		must(t, source.Scan(t.Context(), entry.Scope{}, &found))
		if got := fmt.Sprint(found.paths); got != want {
			t.Errorf("SkipReserved %t: found %s", skip, got)
		}
		_, err := source.Open(t.Context(), reserved, 0)
		if errors.Is(err, entry.ErrExcluded) != skip {
			t.Errorf("SkipReserved %t: opening gave %v", skip, err)
		}
	}
}
