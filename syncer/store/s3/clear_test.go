package s3

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"sync-agent/state/entry"
)

func TestOnlySeaweedFSIsWaitedForAfterAFolderIsCleared(t *testing.T) {
	for provider, want := range map[string]error{"minio": nil, "seaweedfs": context.Canceled} {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		b := mockBucket(t, provider, func(w http.ResponseWriter, r *http.Request) {
			switch r.Method {
			case http.MethodHead:
				w.WriteHeader(http.StatusNotFound)
			case http.MethodDelete:
				if want != nil {
					time.AfterFunc(200*time.Millisecond, cancel)
				}
				w.WriteHeader(http.StatusNoContent)
			default:
				fmt.Fprint(w, "<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>")
			}
		}, func(o *Options) { o.FolderCleanupDelay = time.Hour })

		free, err := b.Clear(ctx, "out", func(entry.Path) bool { return false })
		if !errors.Is(err, want) || free != (want == nil) {
			t.Errorf("%s: free %t with error %v, want error %v", provider, free, err, want)
		}
	}
}
