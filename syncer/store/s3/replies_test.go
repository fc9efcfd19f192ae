package s3

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

type spaces struct{}

func (spaces) Read(p []byte) (int, error) { return copy(p, strings.Repeat(" ", len(p))), nil }

func TestRepliesPastTheLimitsAreRefused(t *testing.T) {
	t.Parallel()
	read := func(body io.Reader) error {
		document := io.MultiReader(strings.NewReader("<ListBucketResult>"), body)
		response := &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(document)}
		_, err := readReply(&operation{roots: anyResult}, nil, response)
		return err
	}
	wantError(t, read(spaces{}), "longer than 32 MiB", "is an S3 service")
	for _, mark := range []string{"<a>", "\x01", "&#1;"} {
		wantError(t, read(strings.NewReader(strings.Repeat(mark, maxTokens))), "more than a million", "is an S3 service")
	}
}

func TestHeadersPastTheLimitAreRefused(t *testing.T) {
	t.Parallel()
	b := mockBucket(t, "generic", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Amz-Meta-Long", strings.Repeat("x", mib))
	})
	wantError(t, b.try(t.Context(), b.headOperation("key")), "headers exceeded 1048576 bytes", "check the endpoint")
}

func TestEmptyPagesEndAtTheLimit(t *testing.T) {
	t.Parallel()
	pages := 0
	b := mockBucket(t, "generic", func(w http.ResponseWriter, _ *http.Request) {
		pages++
		fmt.Fprintf(w, "<ListBucketResult><IsTruncated>true</IsTruncated><NextMarker>%d</NextMarker></ListBucketResult>", pages)
	})
	p := newPager(b, listing{v1: true})
	p.emptyPages = maxEmptyPages - 5
	var err error
	for i := 0; i < 20 && err == nil; i++ {
		_, _, err = p.next(t.Context())
	}
	wantError(t, err, "the listing is incomplete")
}

// Whatever a server answers, a page that is taken holds only plausible objects of the prefix.
func FuzzListing(f *testing.F) {
	f.Add("<ListBucketResult><EncodingType>url</EncodingType><IsTruncated>true</IsTruncated><NextMarker>p/%41</NextMarker>" +
		"<Contents><Key>p/a+%03</Key><Size>1</Size><ETag>&quot;e&quot;</ETag>" +
		"<LastModified>2020-01-01T00:00:00Z</LastModified></Contents>" +
		"<CommonPrefixes><Prefix>p/d/</Prefix></CommonPrefixes></ListBucketResult>")
	f.Add("<ListBucketResult><Contents><Key>p/&#x3;\x04\uFDD0</Key></Contents></ListBucketResult>")
	f.Fuzz(func(t *testing.T, text string) {
		var result listResult
		if unmarshal([]byte(text), &result) != nil || result.decode() != nil || result.validate("p/") != nil {
			return
		}
		p := pager{listing: listing{prefix: "p/"}, bucket: &Bucket{opts: Options{Prefix: "p/"}}}
		for _, object := range p.pageOf(&result).Objects {
			if object.Size < 0 || len(object.Key) > store.MaxKeyBytes || strings.ContainsAny(object.ETag, "\x00\n") {
				t.Errorf("took %+v", object)
			}
		}
	})
}

// A key comes back exactly from a server that writes it as it is, though XML forbids that.
func FuzzKeyInAReply(f *testing.F) {
	f.Add("a\x03&#3;\uFDD0000041<\uFFFE")
	f.Fuzz(func(t *testing.T, key string) {
		key = strings.ToValidUTF8(key, "")
		var document struct{ Key string }
		escaper := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#13;")
		text := "<Upload><Key>" + escaper.Replace(key) + "</Key></Upload>"
		if err := unmarshal([]byte(text), &document); err != nil || document.Key != key {
			t.Errorf("%q came back as %q, %v", key, document.Key, err)
		}
	})
}

// A refusal is always an error, of one short line.
func FuzzRefusal(f *testing.F) {
	f.Add(uint8(103), "<Error><Code>SlowDown</Code><Message>a\nb</Message><Region>eu-west-3</Region></Error>",
		"Mon, 02 Jan 2006 15:04:05 GMT")
	f.Add(uint8(1), "<html>", "")
	b, err := Open(f.Context(), mockOptions(Remote{}, ""))
	if err != nil {
		f.Fatal(err)
	}
	via := b.route.Load()
	f.Fuzz(func(t *testing.T, status uint8, text, date string) {
		sent := httptest.NewRequestWithContext(t.Context(), http.MethodPut, "/key", nil)
		sent.Header.Set("X-Amz-Date", "20200101T000000Z")
		r := &reply{request: sent, status: 300 + int(status), header: http.Header{"Date": {date}}, text: []byte(text)}
		told := entry.Explain(b.refusal(t.Context(), &operation{key: "key"}, via, r))
		if len(told) > 5000 || strings.ContainsAny(told, "\n\x1b") {
			t.Errorf("told as %q", told)
		}
		if host := b.route.Load().base.Host; !strings.HasPrefix(host, "bucket.s3.") || strings.ContainsAny(host, "/@:#?") {
			t.Errorf("requests now go to %s", host)
		}
	})
}
