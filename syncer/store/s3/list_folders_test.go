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
			server := &lister{keys: keys, pageSize: 2}
			b := mockBucket(t, provider, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Query().Get("delimiter") != "/" {
					refuse(w, http.StatusForbidden, "AccessDenied")
					return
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
			want := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return key <= after || !strings.HasPrefix(key, "p/") })
			if !slices.Equal(got, want) {
				t.Errorf("%s, after %q:\n got %q\nwant %q", provider, after, got, want)
			}
		}
	}
}
