package provider

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"sync-agent/test/rig"
)

// recode gives a reply other bytes than are stored, in that encoding, whole and with no length.
func recode(reply *http.Response, encoding string) {
	reply.Body.Close()
	reply.Body = io.NopCloser(strings.NewReader("recoded on the way"))
	reply.StatusCode = http.StatusOK
	reply.Header.Del("Content-Range")
	reply.Header.Del("Content-Encoding")
	if encoding != "" {
		reply.Header.Set("Content-Encoding", encoding)
	}
	omitLength(reply)
}

func omitLength(reply *http.Response) {
	reply.ContentLength = -1
	reply.Header.Del("Content-Length")
}

func isObjectRead(reply *http.Response) bool {
	reads := reply.Request.Method == http.MethodGet || reply.Request.Method == http.MethodHead
	return reads && reply.Request.URL.RawQuery == "" && reply.StatusCode < http.StatusMultipleChoices
}

func accepts(reply *http.Response, encoding string) bool {
	return strings.Contains(reply.Request.Header.Get("Accept-Encoding"), encoding)
}

// cloudflareEdge compresses text for whoever accepts that, and decompresses for whoever does not.
func cloudflareEdge(reply *http.Response) {
	reply.Header.Set("Cf-Ray", "1-LHR")
	stored := reply.Header.Get("Content-Encoding")
	switch {
	case !isObjectRead(reply):
		return
	case stored != "" && !accepts(reply, stored):
		recode(reply, "")
	case stored == "" && accepts(reply, "gzip") && strings.HasPrefix(reply.Header.Get("Content-Type"), "text/"):
		recode(reply, "gzip")
	default:
		return
	}
	reply.Header.Set("Etag", "W/"+reply.Header.Get("Etag"))
}

// googleEdge decompresses gzip for whoever does not accept it, and states such an object's size in a header of its own.
func googleEdge(reply *http.Response) {
	if !isObjectRead(reply) || reply.Header.Get("Content-Encoding") != "gzip" {
		return
	}
	if reply.StatusCode == http.StatusOK {
		reply.Header.Set("X-Goog-Stored-Content-Length", strconv.FormatInt(reply.ContentLength, 10))
	}
	if accepts(reply, "gzip") {
		omitLength(reply)
	} else {
		recode(reply, "")
	}
}

func TestProviderRestoresTheStoredBytesWhereRepliesAreRecoded(t *testing.T) {
	t.Parallel()
	for provider, edge := range map[string]func(*http.Response){"r2": cloudflareEdge, "generic": cloudflareEdge, "gcs": googleEdge} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			hosted := newHostedBucket(t, provider)
			hosted.edge = edge
			want := rig.Files{}
			for _, encoding := range []string{"", "gzip", "br"} {
				for _, size := range []int{100, 200 * rig.KiB} { // by one GET, and by a HEAD and ranges
					name := encoding + strconv.Itoa(size)
					want[name] = rig.Random(uint64(size), size)
					input := &s3.PutObjectInput{
						Bucket: &hosted.bucket.Name, Key: new("p/" + name), Body: strings.NewReader(want[name]), ContentType: new("text/plain"),
					}
					if encoding != "" {
						input.ContentEncoding = &encoding
					}
					_, err := hosted.bucket.Client.PutObject(t.Context(), input)
					rig.Must(t, err)
				}
			}
			restored, run := hosted.restore(t)
			run.WantExit(0)
			restored.WantFiles(want)
		})
	}
}
