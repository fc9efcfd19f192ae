package s3

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
	"sync-agent/watcher/filter"
)

func TestAGenericServerThatSaysWhatItIsGetsNoneOfItsOwnNames(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		header, value string
		key           entry.Key
		held          bool
	}{
		{"Server", "MinIO", "a__XLDIR__", false},
		{"Server", "MinIO", "a__XLDIR__/b", false},
		{"X-Minio-Error-Code", "NoSuchKey", "a__XLDIR__", false},
		{"Server", "SeaweedFS 30GB 4.18", "d/.uploads/a", false},
		{"Server", "SeaweedFS 30GB 4.18", "a.versions/b", false},
		{"Server", "VERSITYGW", "d/.sgwtmp/a", false},
		{"Server", "VERSITYGW", "a__XLDIR__", true},
		{"Server", "MinIO", "a.versions/b", true},
		{"Server", "nginx", "a__XLDIR__/b", true},
	} {
		server := &memoryServer{objects: map[string]storedObject{}}
		server.intercept = func(w http.ResponseWriter, _ *http.Request) bool {
			w.Header().Set(test.header, test.value)
			return false
		}
		b := server.bucket(t, "generic")
		putErr := putSample(t, b, sampleTarget(test.key))
		_, keyErr := b.Key(&entry.Entry{Path: entry.Path(test.key)}, &store.Meta{})
		stored := len(server.objects) > 0
		if stored != test.held || (putErr == nil) != test.held || (keyErr == nil) != test.held {
			t.Errorf("%+v: stored %t, with %v and %v", test, stored, putErr, keyErr)
		}
	}
}

func TestANameThatAnUnknownServerChangesIsNotStored(t *testing.T) {
	t.Parallel()
	server := &memoryServer{objects: map[string]storedObject{}}
	server.intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		r.URL.Path = strings.Replace(r.URL.Path, "__XLDIR__", "/", 1)
		return false
	}
	b := server.bucket(t, "generic")
	wantError(t, putSample(t, b, sampleTarget("a__XLDIR__")), "keeps a name in its key for itself", renameCure)

	server.objects["marker/"] = storedObject{}
	wantError(t, putSample(t, b, sampleTarget("marker__XLDIR__")), "keeps a name in its key for itself")
	if body := server.objects["marker/"].body; body != "" {
		t.Errorf("a folder's marker now holds %q", body)
	}
}

func TestAKeyThatCouldNotBeListedIsNotWritten(t *testing.T) {
	t.Parallel()
	for lossy, want := range map[bool]string{false: "GET PUT POST PUT", true: "GET PUT"} {
		server := &memoryServer{objects: map[string]storedObject{}, lossy: lossy}
		b := server.bucket(t, "generic")
		putErr := putSample(t, b, sampleTarget("a\x03"))
		_, beginErr := b.Begin(t.Context(), sampleTarget("b\x04"), &entry.Upload{})
		must(t, putSample(t, b, sampleTarget("c\uFFFD\r")))
		if lossy {
			wantError(t, putErr, "control character", renameCure)
			wantError(t, beginErr, "control character")
		}
		if got := strings.Join(server.requests, " "); got != want {
			t.Errorf("lossy %t: the requests were %s", lossy, got)
		}
	}
}

func TestAMisspelledKeyFailsByNameAndIsNotTakenForDeleted(t *testing.T) {
	t.Parallel()
	server := &memoryServer{objects: map[string]storedObject{"a\x03": {}, "d\x03/f": {}, "real\uFFFD/f": {}}, lossy: true}
	source := &Source{Bucket: server.bucket(t, "generic"), Filter: &filter.Filter{}}
	for _, path := range []entry.Path{"a\uFFFD", "d\uFFFD/f", "d\uFFFD/"} {
		wantError(t, errorOnly(source.Open(t.Context(), path, 0)), "U+FFFD", "rename it on the server")
	}
	must(t, errorOnly(source.Open(t.Context(), "real\uFFFD/f", 0)))
	for _, path := range []entry.Path{"deleted\uFFFD", "real\uFFFD/deleted", "real\uFFFD/"} {
		if _, err := source.Open(t.Context(), path, 0); !errors.Is(err, entry.ErrAbsent) {
			t.Errorf("%q: %v", path, err)
		}
	}
}

func TestMisspelledKeysHideNoOthers(t *testing.T) {
	t.Parallel()
	keys := []string{"p/a", "p/b\x03", "p/b1", "p/b2", "p/c", "p/d\x03/f", "p/d1", "p/e"}
	want := []string{"p/a", "p/b\uFFFD", "p/b1", "p/b2", "p/c", "p/d\uFFFD/", "p/d1", "p/e"}
	for i := range 6 {
		// These are spelled as they are listed, and fill whole pages.
		name := fmt.Sprint("p/z\uFFFD", i)
		keys = append(keys, name)
		want = append(want, name)
	}
	slices.Sort(want)
	for pageSize := 2; pageSize < 8; pageSize++ {
		got, err := listAll(t, &lister{lossy: true, keys: keys, pageSize: pageSize})
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("in pages of %d: %q, %v", pageSize, got, err)
		}
	}
}

func TestAPageOfMisspelledKeysFailsTheListing(t *testing.T) {
	t.Parallel()
	_, err := listAll(t, &lister{lossy: true, keys: []string{"p/a\x03", "p/b\x03", "p/b1"}, pageSize: 2})
	wantError(t, err, "the listing is incomplete", "rename those objects")
}
