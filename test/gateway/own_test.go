package gateway

import (
	"regexp"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"sync-agent/test/rig"
)

// opaqueETags gives each ETag that the agent sees a form that is no MD5.
func opaqueETags() []rig.Action {
	md5 := regexp.MustCompile(`[0-9a-f]{32}`)
	return []rig.Action{
		rig.IgnoreHeaders("If-Match"),
		rig.RewriteReply(func(r *rig.Reply) {
			if etag := r.Header.Get("Etag"); etag != "" {
				r.Header.Set("Etag", md5.ReplaceAllString(etag, "opaque-$0"))
			}
			if r.Header.Get("Content-Type") == "application/xml" {
				r.Body = md5.ReplaceAll(r.Body, []byte("opaque-$0"))
			}
		}),
	}
}

func TestTheStoresOwnRepliesAreBelieved(t *testing.T) {
	t.Parallel()
	for name, actions := range map[string][]rig.Action{
		"as they are":         nil,
		"without request IDs": {withoutRequestIDs()},
		"with opaque ETags":   opaqueETags(),
		"with both":           append(opaqueETags(), withoutRequestIDs()),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			large := page + strings.Repeat(" ", 200*rig.KiB)
			j := rig.NewJob(t, rig.Files{"index.html": page, "large.html": large, "leaves": "1", "empty/": ""})
			j.Set(shortWait, "deletes=mirror")
			j.Proxy.On().Do(actions...)
			j.WantSync(rig.Counts{OK: 3})
			j.Source.Remove("leaves")
			j.WantSync(rig.Counts{Skip: 2, Deleted: 1})
			j.WantMirrored()

			// Another tool's page has none of the agent's metadata.
			_, err := j.Bucket.Client.PutObject(t.Context(), &s3.PutObjectInput{
				Bucket: &j.Bucket.Name, Key: new(rig.Key("other.html")),
				Body: strings.NewReader(page), ContentType: new("text/html"),
			})
			j.Must(err)
			restored := rig.NewTree(t, nil)
			j.Agent.Sync("-D", shortWait, j.Bucket.URL(rig.Prefix), restored.Root).WantExit(0).WantCounts(rig.Counts{OK: 3})
			j.Bucket.WantTree(rig.Prefix, restored)
		})
	}
}

func TestCheckPassesAServerWithoutRequestIDs(t *testing.T) {
	t.Parallel()
	bucket := rig.NewBucket(t)
	proxy := rig.NewProxy(t, bucket)
	proxy.On().Do(withoutRequestIDs())
	rig.NewAgent(t, proxy).Run("check", bucket.URL("p")).WantExit(0).WantStdout("nothing is left behind")
}
