package provider

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store/s3"
	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
	"sync-agent/test/rig/s3server"
)

// With two keys a page the listing is split by folder, and every name serves as a cursor.
func TestProviderListsOddNamesExactly(t *testing.T) {
	t.Parallel()
	bucket := rig.NewBucket(t)
	want := []string{"empty/", "deep/er/empty/", "d/"}
	for _, dir := range []string{"", "d/", "d.x/", "d/e f/", "c\x03/"} {
		for _, name := range []string{"a\x03b", "a\x04b", "a\rb", "a\nb", "a b", "a+b", "a%20b", "a#?", "a\u3000", "é", "e\u0301"} {
			want = append(want, dir+name)
		}
	}
	if s3server.ChosenKind() == s3server.Versity { // which lists U+FFFD for these characters
		want = slices.DeleteFunc(want, func(key string) bool { return strings.ContainsAny(key, "\x03\x04") })
	}
	slices.Sort(want)
	for _, key := range want {
		bucket.Put("p/"+key, "")
	}
	for _, provider := range []string{"generic", "cos"} { // by token, and by marker
		proxy := rig.NewProxy(t, bucket)
		proxy.On(s3op.ListObjects).Where(func(r rig.Request) bool { return !r.Query.Has("max-keys") }).
			Do(rig.RewriteRequest(func(r *http.Request) { r.URL.RawQuery += "&max-keys=2" }))
		remote := s3.Remote{
			Provider: provider, Endpoint: proxy.Endpoint(), Addressing: s3.PathStyle,
			Region: s3server.Region, AccessKeyID: s3server.AccessKey, SecretAccessKey: s3server.SecretKey,
		}
		options := s3.Options{Bucket: bucket.Name, Prefix: "p/", Pace: pace.NewEndpoint(pace.Options{}), Remote: remote}
		client, err := s3.Open(t.Context(), options)
		rig.Must(t, err)
		var mu sync.Mutex
		var got []string
		err = client.List(pace.Impatient(t.Context()), func(objects []entry.Object) error {
			mu.Lock()
			defer mu.Unlock()
			for _, object := range objects {
				got = append(got, string(object.Key))
			}
			return nil
		})
		slices.Sort(got)
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %v\n got %q\nwant %q", provider, err, got, want)
		}
	}
}
