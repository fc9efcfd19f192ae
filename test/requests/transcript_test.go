package requests

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"sync-agent/test/rig"
)

// transcript holds, for each key, its requests in order. The order between keys is up to the scheduler.
// Listings are under "PREFIX*".
type transcript map[string][]string

func transcribe(requests []rig.Request) transcript {
	byKey := map[string][]rig.Request{}
	for _, request := range requests {
		key := request.Key
		if key == "" {
			key = request.Query.Get("prefix") + "*"
		}
		if strings.Contains(key, "/catalog/") {
			continue // their names cannot be foreseen, so TestCatalog counts them
		}
		byKey[key] = append(byKey[key], request)
	}
	lines := transcript{}
	for key, requests := range byKey {
		sortParts(requests)
		for _, request := range requests {
			lines[key] = append(lines[key], describe(request))
		}
	}
	return lines
}

// sortParts orders each run of parts or ranges, which are in flight together and arrive in any order.
func sortParts(requests []rig.Request) {
	isPart := func(r rig.Request) bool { return r.Part > 0 || r.Header.Get("Range") != "" }
	for start := 0; start < len(requests); start++ {
		end := start
		for end < len(requests) && isPart(requests[end]) {
			end++
		}
		slices.SortStableFunc(requests[start:end], func(a, b rig.Request) int {
			return cmp.Or(cmp.Compare(a.Part, b.Part), cmp.Compare(rangeStart(a), rangeStart(b)))
		})
		start = end
	}
}

func rangeStart(r rig.Request) (offset int64) {
	_, _ = fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-", &offset) // Without a range it is 0.
	return offset
}

// describe gives the operation, what it reads and its conditions. It leaves out a condition's ETag, since a wrong
// one shows as the status 412.
func describe(r rig.Request) string {
	words := []string{string(r.Op)}
	if r.Part > 0 {
		words = append(words, fmt.Sprint(r.Part))
	}
	if r.Query.Get("max-keys") == "1" {
		words = append(words, "max-keys=1")
	}
	if source := r.Header.Get("X-Amz-Copy-Source"); source != "" {
		words = append(words, "from", keyOfCopySource(source))
	}
	for _, name := range []string{"Range", "X-Amz-Copy-Source-Range"} {
		if span := r.Header.Get(name); span != "" {
			words = append(words, span)
		}
	}
	for _, name := range []string{"X-Amz-Copy-Source-If-Match", "If-Match", "If-None-Match"} {
		if r.Header.Get(name) != "" {
			words = append(words, strings.TrimPrefix(strings.ToLower(name), "x-amz-copy-"))
		}
	}
	if r.Status >= http.StatusMultipleChoices {
		words = append(words, fmt.Sprintf("(%d)", r.Status))
	}
	return strings.Join(words, " ")
}

func keyOfCopySource(source string) string {
	path, err := url.PathUnescape(source)
	if err != nil {
		return source
	}
	_, key, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return key
}

// String spells a transcript as the tests do.
func (tr transcript) String() string {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(tr)) {
		fmt.Fprintf(&text, "%q: %s,\n", key, strings.TrimPrefix(fmt.Sprintf("%#v", tr[key]), "[]string"))
	}
	return text.String()
}

// wantRequests compares all that a proxy has logged.
func wantRequests(t *testing.T, proxy *rig.Proxy, want transcript) {
	t.Helper()
	got := transcribe(proxy.Requests())
	if !maps.EqualFunc(got, want, slices.Equal) {
		t.Errorf("the requests are\n%s\nwant\n%s", got, want)
	}
}
