package buckets

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"sync-agent/test/rig"
)

// described is what an object has beside its bytes: headers by their canonical names, and tags as "tag KEY".
type described map[string]string

const redirect = "X-Amz-Website-Redirect-Location"

// everything has one of each thing that an object can have. No server keeps it all.
var everything = described{
	"Content-Type": "text/x-test", "Content-Encoding": "gzip", "Content-Disposition": `attachment; filename="a.txt"`,
	"Content-Language": "fr", "Cache-Control": "max-age=7", "Expires": "Thu, 01 Dec 2044 16:00:00 GMT", redirect: "/elsewhere",
	"X-Amz-Meta-Colour": "blue", "X-Amz-Meta-Title": "é中",
	"tag team": "a b+c", "tag keep": "1",
}

// putDescribed stores an object as another tool would, and returns what the server has kept of its description.
func putDescribed(t *testing.T, bucket *rig.Bucket, key, body string, description described) described {
	t.Helper()
	var tags []string
	_, err := bucket.Client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: &bucket.Name, Key: &key, Body: strings.NewReader(body)},
		func(options *s3.Options) {
			for name, value := range description {
				if tag, isTag := strings.CutPrefix(name, "tag "); isTag {
					tags = append(tags, tag+"="+strings.NewReplacer(" ", "%20", "+", "%2B").Replace(value))
				} else {
					options.APIOptions = append(options.APIOptions, smithyhttp.SetHeaderValue(name, value))
				}
			}
			if tags != nil {
				options.APIOptions = append(options.APIOptions, smithyhttp.SetHeaderValue("X-Amz-Tagging", strings.Join(tags, "&")))
			}
		})
	rig.Must(t, err)
	return describe(t, bucket, key)
}

// agentsOwn are the names of the metadata that the agent adds.
var agentsOwn = []string{"Mtime", "Mode", "Uid", "Gid", "Md5", "Md5chksum"}

// describe leaves out the agent's own metadata, and the standard class.
func describe(t *testing.T, bucket *rig.Bucket, key string) described {
	t.Helper()
	found := described{}
	header := middleware.GetRawResponse(bucket.Head(key).ResultMetadata).(*smithyhttp.Response).Header
	for name := range header {
		field, isMeta := strings.CutPrefix(name, "X-Amz-Meta-")
		isForeign := isMeta && !slices.Contains(agentsOwn, field) && !strings.HasPrefix(field, "Sync-")
		isClass := name == "X-Amz-Storage-Class" && header.Get(name) != "STANDARD"
		if isForeign || isClass || everything[name] != "" {
			found[name] = header.Get(name)
		}
	}
	if header.Get("X-Amz-Tagging-Count") == "" {
		return found
	}
	tagging, err := bucket.Client.GetObjectTagging(t.Context(), &s3.GetObjectTaggingInput{Bucket: &bucket.Name, Key: &key})
	rig.Must(t, err)
	for _, tag := range tagging.TagSet {
		found["tag "+aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return found
}

func wantDescribed(t *testing.T, bucket *rig.Bucket, key string, want described) {
	t.Helper()
	if got := describe(t, bucket, key); !maps.Equal(got, want) {
		t.Errorf("%s has\n%q, want\n%q", key, got, want)
	}
}

// wantDropped checks which files a run has named for which losses, and that it has counted them.
func wantDropped(t *testing.T, result rig.Result, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	for _, line := range rig.Lines[struct {
		Path    string
		Dropped []string
	}](result, "file") {
		if line.Dropped != nil {
			got[line.Path] = strings.Join(line.Dropped, ", ")
		}
	}
	rig.WantEqual(t, "what was dropped", fmt.Sprint(got), fmt.Sprint(want))
	summaries := rig.Lines[struct {
		Count int `json:"headers_dropped"`
	}](result, "summary")
	rig.WantEqual(t, "headers_dropped", summaries[0].Count, len(want))
}

func tagRequests(proxy *rig.Proxy) rig.Match {
	return proxy.On().Where(func(r rig.Request) bool { return r.Query.Has("tagging") })
}

// withReplyHeader has the source seem to have stored a header that the tests' client cannot give it.
func withReplyHeader(name, value string) rig.Action {
	return rig.RewriteReply(func(r *rig.Reply) {
		if r.Status < http.StatusMultipleChoices {
			r.Header.Set(name, value)
		}
	})
}
