package provider

import (
	"bytes"
	"net/http"
	"net/url"
	"regexp"
	"sync/atomic"
	"testing"

	"sync-agent/test/rig"
	"sync-agent/test/rig/s3op"
)

var (
	listedKey      = regexp.MustCompile(`<Key>[^<]*</Key>`)
	listingsEnding = []byte("</ListBucketResult>")
)

// spellListingsAsJD encodes the keys, and says so in an element of JD's spelling.
func spellListingsAsJD(g *gateway) {
	withoutEncoding := rig.RewriteRequest(func(r *http.Request) {
		query := r.URL.Query()
		query.Del("encoding-type")
		r.URL.RawQuery = query.Encode()
	})
	g.proxy.On(s3op.ListObjects).Where(noQuery("encoding-type")).Do(withoutEncoding, rig.RewriteReply(func(r *rig.Reply) {
		r.Body = listedKey.ReplaceAllFunc(r.Body, func(element []byte) []byte {
			key := element[len("<Key>") : len(element)-len("</Key>")]
			return []byte("<Key>" + url.QueryEscape(string(key)) + "</Key>")
		})
		r.Body = bytes.Replace(r.Body, listingsEnding, append([]byte("<Encoding-Type>url</Encoding-Type>"), listingsEnding...), 1)
	}))
}

func TestProviderJDListingsAreDecoded(t *testing.T) {
	t.Parallel()
	hosted := newHostedBucket(t, "jd")
	spellListingsAsJD(hosted.gateway)
	want := rig.Files{"a b": "1", "d/报告.txt": "2"}
	hosted.bucket.PutFiles("p", want)
	restored, run := hosted.restore(t)
	run.WantExit(0)
	restored.WantFiles(want)
}

func TestProviderThawsTheVendorsOwnArchiveClasses(t *testing.T) {
	t.Parallel()
	for provider, archive := range map[string]struct{ header, class string }{
		"cos": {"X-Cos-Storage-Class", "MAZ_ARCHIVE"},
		"oss": {"X-Oss-Storage-Class", "ColdArchive"},
	} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			hosted := newHostedBucket(t, provider)
			want := rig.Files{"cold": rig.Random(1, 200*rig.KiB)} // too large to be fetched as it is opened
			hosted.bucket.PutFiles("p", want)
			hosted.proxy.On(s3op.ListObjects, s3op.HeadObject).Do(rig.RewriteReply(func(r *rig.Reply) {
				r.Body = bytes.ReplaceAll(r.Body, []byte("STANDARD"), []byte(archive.class))
				r.Header.Del("X-Amz-Storage-Class")
				r.Header.Set(archive.header, archive.class)
			}))
			var thawed atomic.Bool
			hosted.proxy.On(s3op.GetObject).Where(func(rig.Request) bool { return !thawed.Load() }).
				Do(rig.Fail(http.StatusForbidden, "InvalidObjectState"))
			hosted.proxy.On(s3op.RestoreObject).Do(func(*rig.Exchange) *rig.Reply {
				thawed.Store(true)
				return &rig.Reply{Status: http.StatusAccepted, Header: http.Header{}}
			})
			restored, run := hosted.restore(t, "--thaw", "-D", "thawTier=Bulk", "-D", "thawDays=2")
			run.WantExit(0).WantStderr("are archived", "bulk tier, for 2 days")
			restored.WantFiles(want)
		})
	}
}
