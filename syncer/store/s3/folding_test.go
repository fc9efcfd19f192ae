package s3

import (
	"net/http"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"

	"sync-agent/state/entry"
)

func TestFindFolding(t *testing.T) {
	t.Parallel()
	const unknown, no, yes = entry.Unknown, entry.No, entry.Yes
	folding := func(letterCase, unicode entry.Answer) entry.Folding {
		return entry.Folding{Case: letterCase, Unicode: unicode}
	}
	for name, test := range map[string]struct {
		provider    string
		fold        func(string) string
		keys        []string // the first is the sample
		known, want entry.Folding
		requests    string
	}{
		"hosted": {
			provider: "aws", keys: []string{"café"}, want: folding(no, no),
		},
		"R2": {
			provider: "r2", keys: []string{""}, want: folding(no, yes),
		},
		"no sample": {
			provider: "minio", keys: []string{""},
		},
		"known": {
			provider: "minio", keys: []string{"café"}, known: folding(yes, no), want: folding(yes, no),
		},
		"no other spelling": {
			provider: "generic", keys: []string{"12/3"},
		},
		"ASCII tells only the case": {
			provider: "generic", keys: []string{"a"}, want: folding(no, unknown), requests: "HEAD",
		},
		"folds nothing": {
			provider: "generic", keys: []string{"café"}, want: folding(no, no), requests: "HEAD HEAD",
		},
		"has both spellings": {
			provider: "generic", keys: []string{"a", "A"}, want: folding(no, unknown), requests: "HEAD GET GET",
		},
		"has both folders": {
			provider: "generic", keys: []string{"d/1", "D/1"}, want: folding(no, unknown), requests: "HEAD GET GET",
		},
		"folds case": {
			provider: "generic", fold: strings.ToLower, keys: []string{"café"}, want: folding(yes, no), requests: "HEAD GET HEAD",
		},
		"folds a folder's case": {
			provider: "generic", fold: strings.ToLower, keys: []string{"Ж/1"}, want: folding(yes, unknown), requests: "HEAD GET",
		},
		"folds Unicode": {
			provider: "generic", fold: norm.NFC.String, keys: []string{"cafe\u0301"}, want: folding(no, yes), requests: "HEAD HEAD GET",
		},
	} {
		server := &memoryServer{objects: map[string]storedObject{}, fold: test.fold}
		for _, key := range test.keys {
			server.objects[key] = storedObject{}
		}
		got, err := server.bucket(t, test.provider).FindFolding(t.Context(), test.known, entry.Key(test.keys[0]))
		must(t, err)
		if requests := strings.Join(server.requests, " "); got != test.want || requests != test.requests {
			t.Errorf("%s: found %+v with the requests %q", name, got, requests)
		}
	}
}

func TestFoldingStaysUnknownWithoutTheRightToLook(t *testing.T) {
	t.Parallel()
	for _, denied := range []string{http.MethodHead, http.MethodGet} {
		b := mockBucket(t, "generic", func(w http.ResponseWriter, r *http.Request) {
			if r.Method == denied {
				refuse(w, http.StatusForbidden, "AccessDenied")
			}
		})
		got, err := b.FindFolding(t.Context(), entry.Folding{}, "café")
		if err != nil || got != (entry.Folding{}) {
			t.Errorf("with %s denied: %+v, %v", denied, got, err)
		}
	}
}
