package s3

import (
	"cmp"
	"crypto/md5"
	"encoding/hex"
	"encoding/xml"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"sync-agent/state/entry"
)

// lister is a server that lists keys, with the faults that are switched on.
type lister struct {
	noToken, ignoresToken, freshTokens, ignoresMarker, noNextMarker bool
	shuffles, hashOrder, emptyPages, circles                        bool
	refusesV2, refusesEncoding, plainMarker                         bool
	ignoresEncoding                                                 bool // and writes control characters as references
	lossy                                                           bool // ignores it, and writes U+FFFD for them
	walkOrder                                                       bool // sorts a folder without its slash
	lossyToken                                                      bool
	alwaysByFolders                                                 bool

	keys               []string
	objects            map[string]storedObject // gives the keys their sizes and ETags
	pageSize, requests int
	dice               *rand.Rand
}

func (s *lister) compare(a, b string) int {
	if s.hashOrder && a != "" && b != "" {
		return strings.Compare(etagOf(a), etagOf(b))
	}
	if s.walkOrder {
		return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/"))
	}
	return strings.Compare(a, b)
}

func etagOf(key string) string { return fmt.Sprintf("%x", md5.Sum([]byte(key))) }

func (s *lister) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.requests++
	query := r.URL.Query()
	v2 := query.Get("list-type") == "2"
	encodes := query.Has("encoding-type")
	if v2 && s.refusesV2 {
		refuse(w, 501, "NotImplemented")
		return
	}
	if encodes && s.refusesEncoding {
		refuse(w, 400, "InvalidArgument")
		return
	}
	encodes = encodes && !s.ignoresEncoding && !s.lossy
	after, wasEmpty := s.cursor(query)
	names, folders := s.namesAfter(query, after)
	size, _ := strconv.Atoi(query.Get("max-keys"))
	size = cmp.Or(size, s.pageSize)
	truncated := len(names) > size
	empty := s.emptyPages && v2 && !wasEmpty
	names = names[:min(size, len(names))]
	if empty {
		names = nil
		truncated = true
	} else if truncated {
		after = names[len(names)-1]
	}
	if s.shuffles {
		s.dice.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	}
	fmt.Fprintf(w, "<ListBucketResult><IsTruncated>%t</IsTruncated>", truncated)
	fmt.Fprintf(w, "<Prefix>%s</Prefix>", s.spell(query.Get("prefix"), encodes))
	if encodes {
		fmt.Fprint(w, "<EncodingType>url</EncodingType>")
	}
	switch {
	case v2 && (s.lossy || s.lossyToken):
		fmt.Fprintf(w, "<NextContinuationToken>%s</NextContinuationToken>", (&lister{lossy: true}).spell(after, false))
	case v2 && !s.noToken:
		nonce := 0
		if s.freshTokens {
			nonce = s.requests
		}
		fmt.Fprintf(w, "<NextContinuationToken>%x %t %d</NextContinuationToken>", after, empty, nonce)
	case !v2 && !s.noNextMarker:
		fmt.Fprintf(w, "<NextMarker>%s</NextMarker>", s.spell(after, encodes && !s.plainMarker))
	}
	for _, name := range names {
		if folders[name] {
			fmt.Fprintf(w, "<CommonPrefixes><Prefix>%s</Prefix></CommonPrefixes>", s.spell(name, encodes))
		} else {
			body := s.objects[name].body
			fmt.Fprintf(w, "<Contents><Key>%s</Key><ETag>%s</ETag><Size>%d</Size></Contents>",
				s.spell(name, encodes), etagOf(body), len(body))
		}
	}
	fmt.Fprint(w, "</ListBucketResult>")
}

func (s *lister) cursor(query url.Values) (after string, wasEmpty bool) {
	token := query.Get("continuation-token")
	switch {
	case query.Has("marker") && !s.ignoresMarker:
		return query.Get("marker"), false
	case query.Has("start-after") && !s.ignoresMarker:
		return query.Get("start-after"), false
	case s.ignoresToken, s.circles && s.requests%4 == 0:
		return "", false
	case s.lossy, s.lossyToken:
		return token, false
	}
	digits, rest, _ := strings.Cut(token, " ")
	decoded, _ := hex.DecodeString(digits)
	return string(decoded), strings.HasPrefix(rest, "true")
}

func (s *lister) namesAfter(query url.Values, after string) (names []string, folders map[string]bool) {
	folders = map[string]bool{}
	for _, key := range s.keys {
		rest, under := strings.CutPrefix(key, query.Get("prefix"))
		name, _, deeper := strings.Cut(rest, "/")
		byFolders := query.Has("delimiter") || s.alwaysByFolders
		if under && deeper && byFolders {
			key = query.Get("prefix") + name + "/"
			folders[key] = true
		}
		if under && s.compare(key, after) > 0 {
			names = append(names, key)
		}
	}
	slices.SortFunc(names, s.compare)
	return slices.Compact(names), folders
}

func (s *lister) spell(name string, encodes bool) string {
	if encodes {
		return url.QueryEscape(name)
	}
	var text strings.Builder
	for _, r := range name {
		if r < ' ' && !s.lossy {
			fmt.Fprintf(&text, "&#x%x;", r)
		} else {
			_ = xml.EscapeText(&text, []byte(string(r)))
		}
	}
	return text.String()
}

// oddKeys are under p/, with markers, doubled slashes and names that are each other's prefixes.
func oddKeys(dice *rand.Rand) []string {
	pieces := []string{
		"a", "b", "/", "/", "/", ".", " ", "+", "%41",
		"\x03", "\x04", "\r", "\n", "é", "e\u0301", "\u3000", "&", "\uFFFD", "\uFDD0",
	}
	keys := []string{"p/"}
	for range 40 {
		key := keys[dice.IntN(len(keys))]
		for range 1 + dice.IntN(2) {
			key += pieces[dice.IntN(len(pieces))]
		}
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func listAll(t *testing.T, server *lister) (keys []string, err error) {
	b := mockBucket(t, "generic", server.ServeHTTP, func(o *Options) { o.Prefix = "p/" })
	var mu sync.Mutex
	err = b.List(t.Context(), func(objects []entry.Object) error {
		mu.Lock()
		defer mu.Unlock()
		for _, object := range objects {
			keys = append(keys, "p/"+string(object.Key))
		}
		return nil
	})
	slices.Sort(keys)
	return keys, err
}

func TestListGivesEachKeyOnceWhateverTheServerDoes(t *testing.T) {
	t.Parallel()
	for name, faults := range map[string]lister{
		"well behaved":                 {},
		"no token":                     {noToken: true},
		"no cursor at all":             {noToken: true, noNextMarker: true},
		"first page for ever":          {ignoresToken: true},
		"the same under new tokens":    {ignoresToken: true, freshTokens: true},
		"goes back to the start":       {circles: true, freshTokens: true},
		"shuffled":                     {shuffles: true},
		"shuffled, with no cursor":     {shuffles: true, noToken: true, noNextMarker: true},
		"its own order":                {hashOrder: true},
		"its own order, by marker":     {hashOrder: true, refusesV2: true},
		"its own order, with no token": {hashOrder: true, noToken: true},
		"empty truncated pages":        {emptyPages: true},
		"version 1 only":               {refusesV2: true},
		"refuses encoding":             {refusesEncoding: true},
		"ignores encoding":             {ignoresEncoding: true},
		"leaves the marker plain":      {refusesV2: true, plainMarker: true},
		"a lossy token":                {lossyToken: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for seed, pageSize := range []int{2, 3, 1000} {
				server := faults
				server.dice = rand.New(rand.NewPCG(uint64(seed), 1))
				server.pageSize = pageSize
				want := oddKeys(server.dice)
				server.keys = append([]string{"o", "p", "p0/a"}, want...)
				got, err := listAll(t, &server)
				must(t, err)
				if !slices.Equal(got, want) {
					t.Fatalf("seed %d:\n got %q\nwant %q", seed, got, want)
				}
			}
		})
	}
}

func TestListFailsIfNoCursorMoves(t *testing.T) {
	t.Parallel()
	_, err := listAll(t, &lister{ignoresToken: true, ignoresMarker: true, pageSize: 2, keys: []string{"p/a", "p/b", "p/c"}})
	wantError(t, err, "the listing is incomplete", "set provider")
}

func TestListRefusesWhatIsNoListingOfThePrefix(t *testing.T) {
	t.Parallel()
	for reply, want := range map[string]string{
		"<ListBucketResult><Contents><Key>other</Key></Contents></ListBucketResult>": "not under the prefix",
		"<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>":       "incomplete",
		"<Error><Code>NoSuchKey</Code></Error>":                                      "NoSuchKey",
	} {
		b := mockBucket(t, "generic", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, reply) },
			func(o *Options) { o.Prefix = "p/" })
		wantError(t, b.List(t.Context(), func([]entry.Object) error { return nil }), want)
	}
}

func TestListKnowsWhichArchivesNeedAThaw(t *testing.T) {
	t.Parallel()
	for provider, want := range map[string]bool{"cos": true, "gcs": false} {
		b := mockBucket(t, provider, func(w http.ResponseWriter, _ *http.Request) {
			const object = "<Key>a</Key><StorageClass>ARCHIVE</StorageClass>"
			fmt.Fprint(w, "<ListBucketResult><Contents>"+object+"</Contents></ListBucketResult>")
		})
		var got []entry.Object
		must(t, b.List(t.Context(), func(objects []entry.Object) error {
			got = objects
			return nil
		}))
		if len(got) != 1 || got[0].Archived != want {
			t.Errorf("%s: %+v", provider, got)
		}
	}
}

func TestListFollowsFoldersThatItDidNotAskFor(t *testing.T) {
	t.Parallel()
	want := []string{"p/a", "p/d/b", "p/d/e/c"}
	got, err := listAll(t, &lister{alwaysByFolders: true, pageSize: 1000, keys: want})
	must(t, err)
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
