package s3

import (
	"net/http"
	"strings"
	"testing"

	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
	"sync-agent/syncer/store"
)

func TestADroppedConditionIsRememberedOnlyIfThatHelped(t *testing.T) {
	t.Parallel()
	for name, helps := range map[string]bool{"the condition": true, "something else": false} {
		server := newEvidenceServer()
		server.intercept = func(w http.ResponseWriter, r *http.Request) bool {
			lacking := r.Method == http.MethodPut && (!helps || r.Header.Get("If-None-Match") != "")
			if lacking {
				refuse(w, http.StatusNotImplemented, "NotImplemented")
			}
			return lacking
		}
		b := server.bucket(t, "generic")
		err := putSample(t, b, store.Target{Key: "new", Condition: store.Condition{IfAbsent: true}})
		if want := (entry.Quirks{NoCreateOnly: helps}); (err == nil) != helps || b.Quirks() != want {
			t.Errorf("where %s is not implemented, the write gave %v and left %+v", name, err, b.Quirks())
		}
	}
}

func TestWhatIsRecalledIsSavedAgainAsItWas(t *testing.T) {
	t.Parallel()
	quirks := entry.Quirks{
		Region: "garage", ListV1: true, PlainListings: true, NoCreateOnly: true, NoIfMatch: true, OtherIfMatch: true, LargestBody: minPartSize,
	}
	b := newEvidenceServer().bucket(t, "generic")
	must(t, b.Recall(t.Context(), quirks))
	if got := b.Quirks(); got != quirks {
		t.Errorf("got %+v", got)
	}
}

func TestETagsThatOnlyLookLikeMD5sCostOneRequestMore(t *testing.T) {
	t.Parallel()
	var methods []string
	b := mockBucket(t, "generic", func(w http.ResponseWriter, r *http.Request) {
		methods = append(methods, r.Method)
		if r.Method == http.MethodGet {
			_, _ = w.Write([]byte(sampleBytes))
		}
	})
	for range 2 {
		must(t, putSample(t, b, sampleTarget("a")))
	}
	for number := 1; number <= 2; number++ {
		must(t, errorOnly(b.PutPart(pace.Impatient(t.Context()), &entry.Upload{Key: "a", ID: "1"}, number, sampleBody(entry.MD5))))
	}
	if got := strings.Join(methods, " "); got != "PUT GET PUT PUT PUT PUT" {
		t.Errorf("the requests were %s", got)
	}
}
