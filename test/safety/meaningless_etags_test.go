package safety

import (
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

// An ETag counts only where it identifies content.

var (
	listedETag = regexp.MustCompile(`<ETag>[^<]*`)
	listedTime = regexp.MustCompile(`<LastModified>[^<]*`)

	zeroETag = `"` + strings.Repeat("0", 32) + `"`
)

// newConstantETagProxy stands for a server that shows one ETag for all objects, and no checksum.
func newConstantETagProxy(t *testing.T, bucket *rig.Bucket, etag string) *rig.Proxy {
	t.Helper()
	proxy := rig.NewProxy(t, bucket)
	proxy.On().Do(rig.IgnoreHeaders("If-Match"))
	proxy.On(s3op.ListObjects, s3op.HeadObject, s3op.GetObject).Do(rig.RewriteReply(func(r *rig.Reply) {
		r.Body = listedETag.ReplaceAll(r.Body, []byte("<ETag>"+etag))
		if r.Header.Get("ETag") != "" {
			r.Header.Set("ETag", etag)
		}
		removeChecksums(r)
	}))
	// Under MinIO's name, the ETags would be known to be MD5s.
	proxy.On().Do(rig.RewriteReply(func(r *rig.Reply) {
		r.Header.Del("Server")
		r.Header.Del("X-Minio-Error-Code")
	}))
	return proxy
}

// setServerTime has the proxy date every object with the time in modified. While that is in the future, it is
// also the time of the server's own clock, which so stays within one second.
func setServerTime(proxy *rig.Proxy, modified *atomic.Int64) {
	proxy.On(s3op.ListObjects, s3op.HeadObject, s3op.GetObject).Do(rig.RewriteReply(func(r *rig.Reply) {
		stamp := time.Unix(modified.Load(), 0).UTC()
		r.Body = listedTime.ReplaceAll(r.Body, []byte("<LastModified>"+stamp.Format(time.RFC3339)))
		if r.Header.Get("Last-Modified") != "" {
			r.Header.Set("Last-Modified", stamp.Format(http.TimeFormat))
		}
		if stamp.After(time.Now()) {
			r.Header.Set("Date", stamp.Format(http.TimeFormat))
		}
	}))
}

func TestARewriteIsCopiedThoughItsETagStays(t *testing.T) {
	t.Parallel()
	etags := map[string]string{"empty": "", "zeros": zeroETag, "like an MD5": `"9f2c4e7a1b3d5f60718293a4b5c6d7e8"`}
	// The times of the two versions, from now.
	times := map[string][2]time.Duration{
		"later":              {-time.Hour, -time.Minute},
		"in the same second": {55 * time.Second, 55 * time.Second},
	}
	for kind, etag := range etags {
		for when, offsets := range times {
			for to, newCopy := range copiesByDestination {
				t.Run(kind+", "+when+", to a "+to, func(t *testing.T) {
					t.Parallel()
					testRewrite(t, etag, offsets, newCopy)
				})
			}
		}
	}
}

func testRewrite(t *testing.T, etag string, offsets [2]time.Duration, newCopy copyMaker) {
	source := rig.NewBucket(t)
	proxy := newConstantETagProxy(t, source, etag)
	var modified atomic.Int64
	setServerTime(proxy, &modified)
	job := newCopy(t, proxy, source)
	verifyArgs := append([]string{"verify", "--json"}, job.args...)

	source.Put("p/f", "version 1")
	now := time.Now()
	modified.Store(now.Add(offsets[0]).Unix())
	job.agent.Sync(job.args...).WantExit(0).WantCounts(rig.Counts{OK: 1})
	source.Put("p/f", "version 2")
	modified.Store(now.Add(offsets[1]).Unix())

	if result := job.agent.Run(verifyArgs...); result.Exit != 3 || !strings.Contains(result.Stdout, `"same":0`) {
		t.Errorf("before the rewrite is copied, verify exits with %d", result.Exit)
	}
	result := job.agent.Sync(job.args...)
	job.destination.WantFiles(rig.Files{"f": "version 2"})
	result.WantExit(0).WantCounts(rig.Counts{OK: 1})
	job.agent.Run(verifyArgs...).WantExit(0)
}

func TestAnObjectIsNotAdoptedForAPlaceholderETag(t *testing.T) {
	t.Parallel()
	for kind, etag := range map[string]string{"empty": "", "zeros": zeroETag} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			source := rig.NewBucket(t)
			destination := rig.NewSecondBucket(t)
			source.Put("p/f", "version 2")
			destination.PutWithMetadata("q/f", "version 1", map[string]string{"mtime": "1000"})
			from := newConstantETagProxy(t, source, etag)
			to := newConstantETagProxy(t, destination, etag)

			result := rig.NewAgent(t, nil).Sync(rig.CopyArgs(from, source, to, destination)...)
			destination.WantFiles("q", rig.Files{"f": "version 2"})
			result.WantExit(0).WantCounts(rig.Counts{OK: 1})
		})
	}
}
