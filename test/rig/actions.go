package rig

import (
	"fmt"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"sync-agent/test/rig/s3server"
)

// Fail answers with an S3 error, without asking the server.
func Fail(status int, code string) Action {
	return func(x *Exchange) *Reply {
		if !x.receiveBody() { // A client that is still sending would see a reset instead.
			return nil
		}
		return ErrorReply(status, code)
	}
}

// ErrorReply is an S3 error. S3 sends some, such as that of a failed completion, with status 200.
func ErrorReply(status int, code string) *Reply {
	return &Reply{
		Status: status,
		Header: http.Header{"Content-Type": {"application/xml"}},
		Body:   fmt.Appendf(nil, "<Error><Code>%s</Code><Message>injected by the test</Message></Error>", code),
	}
}

// Cut closes the connection, without asking the server.
func Cut() Action { return func(*Exchange) *Reply { return nil } }

// DropReply lets the server do the work, then closes the connection in place of its reply.
func DropReply() Action {
	return func(x *Exchange) *Reply {
		x.Next()
		return nil
	}
}

// CutReply closes the connection halfway through the reply's body.
func CutReply() Action { return RewriteReply(func(r *Reply) { r.interrupt = func() {} }) }

// Stall keeps the connection open, but never reads the body or answers.
func Stall() Action {
	return func(x *Exchange) *Reply {
		<-x.testEnded()
		return nil
	}
}

// StallReply goes silent halfway through the reply's body.
func StallReply() Action {
	return func(x *Exchange) *Reply {
		return RewriteReply(func(r *Reply) { r.interrupt = func() { <-x.testEnded() } })(x)
	}
}

// Call runs f before the request's body is read. It runs outside the test's goroutine.
func Call(f func(Request)) Action {
	return func(x *Exchange) *Reply {
		f(x.Request)
		return x.Next()
	}
}

// FlipRequestByte damages the middle byte of the request's body.
func FlipRequestByte() Action {
	return func(x *Exchange) *Reply {
		if !x.editBody(x.flip) {
			return nil
		}
		return x.Next()
	}
}

// FlipReplyByte damages the middle byte of the reply's body.
func FlipReplyByte() Action {
	return func(x *Exchange) *Reply { return RewriteReply(func(r *Reply) { x.flip(r.Body) })(x) }
}

func (x *Exchange) flip(body []byte) {
	if len(body) == 0 {
		x.proxy.t.Errorf("%s of %q has no byte to flip", x.Op, x.Key)
		return
	}
	body[len(body)/2] ^= 1
}

// RewriteRequest edits the request and signs it anew, as to imitate a server that ignores a header.
func RewriteRequest(edit func(*http.Request)) Action {
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	keys := aws.Credentials{AccessKeyID: s3server.AccessKey, SecretAccessKey: s3server.SecretKey}
	return func(x *Exchange) *Reply {
		r := x.http
		edit(r)
		payloadHash := r.Header.Get("X-Amz-Content-Sha256")
		if err := signer.SignHTTP(r.Context(), keys, r, payloadHash, "s3", s3server.Region, time.Now()); err != nil {
			x.proxy.t.Errorf("sign the rewritten request: %v", err)
		}
		return x.Next()
	}
}

// IgnoreHeaders imitates a server that takes no notice of these headers.
func IgnoreHeaders(names ...string) Action {
	return RewriteRequest(func(r *http.Request) {
		for _, name := range names {
			r.Header.Del(name)
		}
	})
}

// Resign signs the request anew, so that the server takes it whatever key or clock the agent has.
func Resign() Action { return RewriteRequest(func(*http.Request) {}) }

// RewriteReply edits the reply. Its Content-Length follows the body.
func RewriteReply(edit func(*Reply)) Action {
	return func(x *Exchange) *Reply {
		reply := x.Next()
		if reply != nil {
			edit(reply)
		}
		return reply
	}
}
