package s3

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"sync-agent/state/entry"
)

func TestAFlatListingIsTheSameWhereOnlyFoldersMayBeListed(t *testing.T) {
	t.Parallel()
	keys := []string{"p/", "p/a", "p/d.x", "p/d/", "p/d/a", "p/d/e//f", "p/d/e/g", "p/d/z", "p/d0", "p/e/a", "p/z", "q"}
	for _, provider := range []string{"aws", "cos"} { // by token, and by marker
		for _, after := range append([]string{"", "p/d", "p/d/e/"}, keys...) {
			want := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return key <= after || !strings.HasPrefix(key, "p/") })
			server := &lister{keys: keys, pageSize: 3}
			if provider == "cos" {
				server.keys = want
			}
			b := mockBucket(t, provider, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Query().Get("delimiter") != "/" {
					refuse(w, http.StatusForbidden, "AccessDenied")
					return
				}
				if query := r.URL.Query(); provider == "cos" && query.Get("marker") == after {
					// Unlike Amazon, some servers name the folder in which a listing starts.
					query.Del("marker")
					r.URL.RawQuery = query.Encode()
				}
				server.ServeHTTP(w, r)
			})
			var got []string
			must(t, b.Whole().List(t.Context(), "p/", entry.Key(after), false, func(objects []entry.Object, _ []entry.Key) bool {
				for _, object := range objects {
					got = append(got, string(object.Key))
				}
				return true
			}))
			if !slices.Equal(got, want) {
				t.Errorf("%s, after %q:\n got %q\nwant %q", provider, after, got, want)
			}
		}
	}
}
