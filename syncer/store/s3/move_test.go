package s3

import (
	"errors"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

var objectToMove = storedObject{"ten bytes.", http.Header{
	"Content-Type":    {"text/html"},
	"Cache-Control":   {"no-store"},
	"Expires":         {"0"},
	"X-Amz-Meta-Mode": {"0100600"},
}}

// moveScene has objectToMove under the key "old".
func moveScene(t *testing.T, provider string, edits ...func(*Options)) (*memoryServer, *Bucket, *store.Head) {
	t.Helper()
	server := &memoryServer{objects: map[string]storedObject{"old": objectToMove}}
	b := server.bucket(t, provider, edits...)
	head, err := b.Head(t.Context(), "old")
	must(t, err)
	return server, b, head
}

func TestMoveKeepsBytesAndMetadata(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		provider    string
		maxCopySize int64
		requests    string
	}{
		"whole":    {"minio", gib, "HEAD PUT HEAD HEAD HEAD DELETE"},
		"unpinned": {"jd", gib, "HEAD GET HEAD PUT HEAD HEAD HEAD DELETE"},
		"in parts": {"minio", 4, "HEAD POST PUT PUT PUT POST HEAD HEAD HEAD DELETE"},
	} {
		server, b, head := moveScene(t, test.provider)
		b.provider.MaxCopySize = test.maxCopySize
		must(t, b.Move(t.Context(), head, "new"))
		if !reflect.DeepEqual(server.objects, map[string]storedObject{"new": objectToMove}) {
			t.Errorf("%s: the bucket has %v", name, server.objects)
		}
		if got := strings.Join(server.requests, " "); got != test.requests {
			t.Errorf("%s: the requests were %s", name, got)
		}
	}
}

func TestMoveCopiesUnpinnedWhereTheServerRefusesItsOwnETag(t *testing.T) {
	t.Parallel()
	for body, wantKeys := range map[string]string{objectToMove.body: "new", "other bytes": "old"} {
		server, b, head := moveScene(t, "seaweedfs")
		server.objects["old"] = storedObject{body, objectToMove.header}
		server.intercept = func(w http.ResponseWriter, r *http.Request) bool {
			isPinned := r.Header.Get("X-Amz-Copy-Source-If-Match") != ""
			if isPinned {
				refuse(w, http.StatusPreconditionFailed, "PreconditionFailed")
			}
			return isPinned
		}
		err := b.Move(t.Context(), head, "new")
		if keys := strings.Join(server.keys(), " "); keys != wantKeys || (err == nil) != (wantKeys == "new") {
			t.Errorf("with %q, the bucket has %s after %v", body, keys, err)
		}
	}
}

func TestMoveSparesAnObjectThatHasChanged(t *testing.T) {
	t.Parallel()
	server, b, head := moveScene(t, "generic")
	server.objects["old"] = storedObject{"new bytes.", objectToMove.header}
	if err := b.Move(t.Context(), head, "new"); !errors.Is(err, store.ErrPrecondition) {
		t.Errorf("got %v", err)
	}
	if server.objects["old"].body != "new bytes." {
		t.Errorf("the bucket has %v", server.objects)
	}
}

func TestMoveSparesAnObjectWhoseCopyLacksItsMetadata(t *testing.T) {
	t.Parallel()
	server, b, head := moveScene(t, "generic")
	server.intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		r.Header.Del("X-Amz-Meta-Mode")
		return false
	}
	wantError(t, b.Move(t.Context(), head, "new"), "other metadata", "would lose its bytes")
	if _, found := server.objects["old"]; !found {
		t.Error("the object is gone")
	}
}

func TestARefusedMoveNamesItsCureAndLeavesTheObject(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		method     string
		status     int
		code, cure string
	}{
		{http.MethodPut, 403, "AccessDenied", "grant s3:GetObject and s3:PutObject"},
		{http.MethodPut, 501, "NotImplemented", "with the provider's tools"},
		{http.MethodPut, 403, "InvalidObjectState", "thaw it"},
		{http.MethodDelete, 403, "AccessDenied", "grant s3:DeleteObject"},
	} {
		for _, maxCopySize := range []int64{gib, 4} {
			server, b, head := moveScene(t, "generic")
			b.provider.MaxCopySize = maxCopySize
			server.intercept = func(w http.ResponseWriter, r *http.Request) bool {
				if r.Method == test.method {
					refuse(w, test.status, test.code)
				}
				return r.Method == test.method
			}
			wantError(t, b.Move(t.Context(), head, "new"), test.code, test.cure)
			if _, found := server.objects["old"]; !found || server.parts != nil {
				t.Errorf("%+v: the bucket has %q, and the parts %v", test, server.keys(), server.parts)
			}
		}
	}
}

func TestAnImpossibleMoveMakesNoRequest(t *testing.T) {
	t.Parallel()
	for cause, test := range map[string]struct {
		to      entry.Key
		size    int64
		disable bool
	}{
		"disableServerCopy":     {to: "new", disable: true},
		"cannot copy an object": {to: "new", size: 6 * gib},
		"cannot hold its new":   {to: entry.Key(strings.Repeat("x", 2000))},
		"is its old one":        {to: "old"},
	} {
		server, b, head := moveScene(t, "r2", func(o *Options) { o.DisableServerCopy = test.disable })
		head.Size = test.size
		server.requests = nil
		wantError(t, b.Move(t.Context(), head, test.to), cause, "would lose its bytes")
		if len(server.requests) > 0 {
			t.Errorf("%s: the requests were %q", cause, server.requests)
		}
	}
}
