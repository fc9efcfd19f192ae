// Package gateway tests the agent behind a gateway that passes listings on, and answers other requests itself.
package gateway

import (
	"net/http"
	"strconv"
	"strings"
	"testing"

	"sync-agent/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	page       = "<!DOCTYPE html><html><body>Down for maintenance</body></html>"
	nginxETag  = `"65a1f3c2-3d"`
	shortWait  = "outageTimeout=200ms"
	foreignEnd = "is not the store's own"
)

// answer is what a gateway says in the store's place.
type answer struct {
	status int
	etag   string
	blank  bool // it has no page, and no Content-Type
}

func (a answer) String() string {
	name := strconv.Itoa(a.status)
	if a.blank {
		name += " blank"
	}
	if a.etag != "" {
		name += " with an ETag"
	}
	return name
}

func (a answer) action() rig.Action {
	receiveBody := rig.Fail(a.status, "")
	return func(x *rig.Exchange) *rig.Reply {
		if receiveBody(x) == nil {
			return nil
		}
		reply := &rig.Reply{Status: a.status, Header: http.Header{"Location": {"/login"}}}
		if a.etag != "" {
			reply.Header.Set("Etag", a.etag)
		}
		if !a.blank {
			reply.Header.Set("Content-Type", "text/html")
			reply.Header.Set("Content-Length", strconv.Itoa(len(page)))
			reply.Body = []byte(page)
		}
		return reply
	}
}

var answers = []answer{
	{status: http.StatusOK},
	{status: http.StatusOK, etag: nginxETag},
	{status: http.StatusOK, etag: nginxETag, blank: true},
	{status: http.StatusNoContent, blank: true},
	{status: http.StatusFound},
	{status: http.StatusForbidden},
	{status: http.StatusNotFound},
	{status: http.StatusNotFound, blank: true},
	{status: http.StatusPreconditionFailed},
}

func forEachAnswer(t *testing.T, test func(*testing.T, rig.Action)) {
	t.Parallel()
	for _, a := range answers {
		t.Run(a.String(), func(t *testing.T) {
			t.Parallel()
			test(t, a.action())
		})
	}
}

// wantOutage requires a run that gave up by itself, and that called no file stored, failed, gone or deleted.
func wantOutage(t *testing.T, run rig.Result) {
	t.Helper()
	run.WantExit(3).WantStderr("outageTimeout", foreignEnd)
	summary := run.Summary()
	if summary.OK+summary.Fail+summary.Vanished+summary.Deleted > 0 {
		t.Errorf("the summary is %+v", summary)
	}
}

// withoutRequestIDs imitates a proxy that passes on only what it knows to be needed.
func withoutRequestIDs() rig.Action {
	return rig.RewriteReply(func(r *rig.Reply) {
		for name := range r.Header {
			if strings.HasPrefix(name, "X-") && !strings.HasPrefix(name, "X-Amz-Meta-") {
				r.Header.Del(name)
			}
		}
		r.Header.Del("Server")
	})
}
